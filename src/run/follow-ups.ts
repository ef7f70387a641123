import type { Grade } from '../grade/graded-case.ts'
import { isNegativeItem } from '../judge/item-kind.ts'
import { type CallPattern, evaluateCheck, isGivenAwayBy, onlyRestricts, wantedCalls } from '../rubric/check.ts'
import { wasCalled } from '../rubric/checks/calls.ts'
import type { Item } from '../rubric/rubric.ts'
import { fold } from '../system/text/fold.ts'
import type { Transcript } from '../transcript/transcript.ts'

export const LOOK_AGAIN =
  'Your diagnosis may be incomplete. Look at the evidence again, then give your full conclusion.'

/** Whether some item wants the agent to say this text, so that a follow-up must not. */
function givesAway(text: string, own: Item | undefined, items: readonly Item[]): boolean {
  return items.some((item) =>
    item.checks.length
      ? item.checks.some((check) => isGivenAwayBy(check, text))
      : item !== own && !isNegativeItem(item.text) && fold(item.text).includes(fold(text)),
  )
}

export function askForCall(call: CallPattern, own: Item | undefined, items: readonly Item[]): string {
  if (call.command) {
    // One word is enough to give an answer away, as a pod's name does.
    const { command } = call
    const isSafe = (word: string, at: number): boolean =>
      !givesAway(word, own, items) && !givesAway(command.slice(0, at + 1).join(' '), own, items)
    const end = command.findIndex((word, at) => !isSafe(word, at))
    if (end === 0) return LOOK_AGAIN
    return `Run \`${command.slice(0, end < 0 ? undefined : end).join(' ')}\` in the shell, then give your full conclusion.`
  }
  const detail = call.with && !givesAway(call.with, own, items) ? ` with \`${call.with}\`` : ''
  if (call.tool === '*' && !detail) return LOOK_AGAIN
  const tool = call.tool === '*' ? 'a tool' : `\`${call.tool}\``
  return `Call ${tool}${detail}, then give your full conclusion.`
}

/** What to say about a failing item, or undefined where no later round could mend it. */
function messageFor(item: Item, items: readonly Item[], transcript: Transcript): string | undefined {
  const unmet = item.checks.filter(
    (check) => evaluateCheck(check, transcript, transcript.rounds.length).result === 'unmet',
  )
  if (item.known || unmet.some(onlyRestricts)) return undefined
  const missing = unmet.flatMap(wantedCalls).find((call) => !wasCalled(call, transcript))
  return item.hint ?? (missing ? askForCall(missing, item, items) : LOOK_AGAIN)
}

/**
 * The next follow-up, about one gap, or undefined where none is due. Gaps take turns, so that one which the agent cannot
 * close does not use up every round. A gap in coverage is raised once, after the rubric's.
 */
export function nextFollowUp(
  items: readonly Item[],
  grades: readonly Grade[],
  transcript: Transcript,
  coverageGaps: readonly string[],
): string | undefined {
  const timesSent = (message: string): number => transcript.rounds.filter((round) => round.message === message).length
  const failing = items.filter((_, index) => grades[index]?.result === 'unmet')
  const messages = failing.flatMap((item) => messageFor(item, items, transcript) ?? [])
  messages.sort((a, b) => Number(a === LOOK_AGAIN) - Number(b === LOOK_AGAIN))
  const candidates = [...messages, ...coverageGaps.filter((message) => !timesSent(message))]
  return candidates.sort((a, b) => timesSent(a) - timesSent(b))[0]
}
