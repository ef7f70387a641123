import path from 'node:path'
import type { Settings } from '../config/settings.ts'
import { judgeId } from '../judge/judge-types.ts'
import type { Override } from '../judge/override-file.ts'
import { DEFAULT_SKILLS } from '../recording/skills.ts'
import { isWithin } from '../system/files/walk.ts'
import { oneLine } from '../system/text/shorten.ts'
import { type ItemPair, isReworded } from './compare-case.ts'

/** A change to the tests themselves, which a reviewer must see before any result. */
export interface TestChange {
  case?: string
  line?: number
  what: string
  /** Whether it makes something green that would not be. */
  hides: boolean
}

/** The `skills` entries of the base that today's no longer cover. */
function droppedSkills(before: Settings, after: Settings): string[] {
  const kept = (after.skills ?? DEFAULT_SKILLS).map((entry) => path.resolve(entry))
  return (before.skills ?? DEFAULT_SKILLS).filter(
    (entry) => !kept.some((folder) => isWithin(folder, path.resolve(entry))),
  )
}

export function loosenedSettings(before: Settings, after: Settings): string[] {
  const moved = (key: 'minPassRate' | 'trials' | 'followUps' | 'assisted'): string =>
    `${key} went from ${before[key]} to ${after[key]}`
  const [judges, dropped] = [[judgeId(before.judge), judgeId(after.judge)], droppedSkills(before, after)]
  return [
    after.minPassRate < before.minPassRate && moved('minPassRate'),
    after.trials < before.trials && moved('trials'),
    after.followUps > before.followUps && moved('followUps'),
    before.assisted === 'fail' && after.assisted === 'pass' && moved('assisted'),
    before.gate.strict && !after.gate.strict && 'gate.strict was turned off',
    judges[0] !== judges[1] && `the judge went from ${judges[0]} to ${judges[1]}`,
    dropped.length > 0 && `skills no longer covers ${dropped.join(', ')}`,
    before.target && JSON.stringify(before.target) !== JSON.stringify(after.target) && 'the target changed',
    after.redact.some((pattern) => !before.redact.includes(pattern)) && 'a redact pattern was added',
  ].filter((change) => typeof change === 'string')
}

export function addedOverrides(before: readonly Override[], after: readonly Override[]): Override[] {
  const keyOf = ({ item, transcript, result }: Override): string => [item, transcript, result].join('\n')
  const old = new Set(before.map(keyOf))
  return after.filter((override) => !old.has(keyOf(override)))
}

/** What changed about one item, if anything. */
export function itemChanges(id: string, pair: ItemPair, overrides: readonly Override[]): TestChange[] {
  const { before, after, status } = pair
  if (before?.item.problem || status === 'draft') return []
  const [old, now] = [before, after].map((graded) => `"${oneLine(graded?.item.text ?? '', 160)}"`)
  const changes = [
    !after && `removed ${old}`,
    isReworded(pair) && `reworded ${old} as ${now}`,
    after?.item.known && !before?.item.known && `added known: ${after.item.known} to ${now}`,
    ...overrides
      .filter(({ item }) => item === after?.item.text)
      .map(({ result, reason }) => `overrode ${now} as ${result}: ${oneLine(reason)}`),
  ].filter((what) => typeof what === 'string')
  return changes.map((what) => ({ case: id, line: after?.item.line, what, hides: status === 'hidden' }))
}
