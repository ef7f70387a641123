import { forShell } from '../system/text/escape.ts'
import { plural } from '../system/text/shorten.ts'
import type { Status } from './compare-case.ts'
import { missesMore } from './effort.ts'
import type { GatedCase } from './gated-case.ts'
import { blockingOdds, pairedOdds, trialsToBeSure } from './stopping-rule.ts'

/** What a block rests on where no control was run, and how to be surer. */
function withoutControl(gated: GatedCase, isLive: boolean): string[] {
  const { testCase, weighed, rule, comparison, pairs } = gated
  const { id, settings } = testCase
  const isRegression = pairs.some(({ status }) => status === 'regression')
  const control = isLive && isRegression ? gated.control() : comparison.controls.lack(testCase)
  if (isRegression && typeof control !== 'string' && settings.target && !isLive && settings.minPassRate < 1)
    return [
      `No control was run, so the trials are too few to be sure that this is not noise. Test it against the base: ${comparison.base.command('gate', '--live')}`,
    ]
  const more = trialsToBeSure(weighed.watched, rule)
  const how = settings.target ? 'Add some' : 'Import more runs, or set a target and run'
  const bar = blockingOdds(weighed.watched, rule)
  const isShown = weighed.watched.some(({ change, recorded }) => recorded && pairedOdds(change, recorded) >= bar)
  const onBase = plural(gated.base?.effort?.trials ?? 0, 'trial')
  return [
    isRegression &&
      typeof control === 'string' &&
      `No control can be run, because ${control}. ${isShown ? `The base's recording, of ${onBase}, decides.` : `The base's recording, of ${onBase}, has too few to tell a regression from an item that was always flaky.`}`,
    more > 0 &&
      `The trials are too few to be sure that this is not noise. ${how}: npx replayer record ${forShell(id)} --more ${more}`,
  ].filter((note) => typeof note === 'string')
}

/** What a reader needs beside a case's table: how sure the gate is, and what to run next. */
export function notesOn(gated: GatedCase, isLive: boolean, hasSkillChange: boolean): string[] {
  const { testCase, pairs, efforts, comparison, isFresh, isUnsettled, notes } = gated
  if (!isFresh || isUnsettled) return notes
  const has = (status: Status): boolean => pairs.some((pair) => pair.status === status)
  const live = comparison.base.command('gate', '--live')
  const controlFault = pairs.find(
    ({ status, after, control }) =>
      control &&
      ((status === 'error' && after?.outcome !== 'error') ||
        (status === 'undecided' && after?.unaided.result !== 'undecided')),
  )
  const canBlame = hasSkillChange && has('regression') && comparison.controls.canVarySkills(testCase)
  return [
    ...notes,
    ...((has('regression') || has('new-failure')) && !efforts.control ? withoutControl(gated, isLive) : []),
    controlFault &&
      `A control could not be graded on "${controlFault.after?.item.title}", so the sides cannot be compared. ${
        controlFault.control?.trials
          .flatMap(({ first, last }) => [first, last])
          .find(({ result }) => result === controlFault.status)
          ?.reason?.split('\n')[0] ?? ''
      } New controls are run by: ${live}`,
    has('unsettled') &&
      !has('regression') &&
      `The trials do not yet show whether the change made it worse. Go on: ${live}`,
    has('untested') &&
      `What passed in the base's recording now fails on the base too, so this says nothing about the change. Look for an outage, or a model that has moved. To test it afresh: ${live}`,
    has('regression') &&
      missesMore(efforts.change, efforts.control) &&
      `The change missed ${plural(efforts.change?.snapshot?.missed ?? 0, 'call')} of the snapshot in ${plural(efforts.change?.trials ?? 0, 'trial')}, and its control ${efforts.control?.snapshot?.missed} in ${efforts.control?.trials}. So the snapshot may be what is short, and not the skill.`,
    canBlame && `Find the paragraph that did it: ${comparison.base.command(`blame ${forShell(testCase.id)}`)}`,
  ].filter((note) => typeof note === 'string')
}
