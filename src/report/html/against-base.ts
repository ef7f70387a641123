import { structuredPatch } from 'diff'
import type { Base } from '../../gate/base.ts'
import { blocks, type ItemPair, viewOf } from '../../gate/compare-case.ts'
import { compareSkills } from '../../gate/gate.ts'
import { type Comparison, GatedCase } from '../../gate/gated-case.ts'
import { linesOf } from '../../gate/hunks.ts'
import { dependsOn, type SkillChange } from '../../gate/skill-changes.ts'
import type { GradedItem } from '../../grade/graded-case.ts'
import type { Trial } from '../../recording/trial-file.ts'
import type { Session } from '../../run/session.ts'
import { isCredential } from '../../system/files/walk.ts'
import { redactJson } from '../../transcript/redact-transcript.ts'
import { clipAround } from './clip.ts'
import type { Clean } from './evidence.ts'
import type { Overview } from './page-data.ts'

const DIFFS_ROOM = 2_000_000
const DIFF_ROOM = { least: 600, most: 30_000 }

/** One case beside its base. */
export interface Before {
  /** The controls where they count, and else the base's recording. */
  trials: readonly Trial[]
  areControls: boolean
  /** For each of today's items: how those trials did, and what the gate makes of it. */
  items: { graded?: GradedItem; pair?: ItemPair }[]
  removed: string[]
  skills: number[]
}

/** Both versions are redacted whole and together: a hunk may hold half of a secret, and only one side may give it away. */
function diffOf({ file, location, onBase }: SkillChange, clean: Clean): string {
  if (isCredential(file)) return 'This file may hold credentials, and is not shown.'
  const versions = [onBase, location].map((one) => linesOf(one)?.join('') ?? '')
  const [before = '', after = ''] = [redactJson(versions, clean)].flat().map(String)
  const hunks = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: 4000 })?.hunks ?? []
  const lines = hunks.flatMap(({ newStart, lines: own }) => [
    `@ line ${newStart}`,
    ...own.filter((line) => !line.startsWith('\\')),
  ])
  return lines.join('\n') || 'The change cannot be shown as lines of text.'
}

/** How far an item is below its base. One that can no longer be graded has fallen all the way, and a stale one is not known to have. */
export function fallOf(now: GradedItem, { graded, pair }: Before['items'][number]): number | undefined {
  if (!graded?.unaided.of || now.outcome === 'stale') return undefined
  const view = viewOf(graded)
  const rateOf = (item: GradedItem): number => item[view].met / (item[view].of || 1)
  const fall = rateOf(graded) - rateOf(now)
  return fall > 1e-9 ? fall + Number(pair !== undefined && blocks(pair.status, false)) : undefined
}

export class AgainstBase {
  readonly #comparison: Comparison
  readonly #changes: SkillChange[]

  constructor(session: Session, base: Base) {
    const { comparison, skills } = compareSkills(session, base)
    this.#comparison = comparison
    this.#changes = skills
  }

  overview(ids: readonly string[], removed: readonly string[], clean: Clean): Overview['base'] {
    const { base } = this.#comparison
    const room = Math.min(DIFF_ROOM.most, Math.max(DIFF_ROOM.least, DIFFS_ROOM / this.#changes.length))
    const deleted = base.ids.filter((id) => !ids.includes(id)).map((id) => `${id}: the whole case`)
    return {
      ref: clean(base.ref),
      commit: base.commit.slice(0, 7),
      notes: [base.lag ?? [], base.note ?? []].flat().map(clean),
      removed: [...deleted, ...removed].map(clean),
      skills: this.#changes.map((change) => ({
        file: clean(change.file),
        diff: clipAround(diffOf(change, clean), room).text,
      })),
    }
  }

  async of(id: string): Promise<Before> {
    const seen: Record<'recorded' | 'controls', readonly Trial[]> = { recorded: [], controls: [] }
    const { pairs, pins, testCase, base } = await GatedCase.replay(this.#comparison, id, (before, counted) => {
      seen.recorded = before?.trials ?? []
      seen.controls = counted?.controls ?? []
    })
    const areControls = seen.controls.length > 0
    const own = pairs.filter(({ after }) => after)
    const kept = new Set(own.map(({ before }) => before))
    const isUsed = (change: SkillChange): boolean =>
      [...pins.map((one) => one.pins), ...(base?.pins ?? [])].some((one) =>
        dependsOn(change, one, testCase.settings.skills),
      )
    return {
      trials: areControls ? seen.controls : seen.recorded,
      areControls,
      items: own.map((pair) => ({ pair, graded: areControls ? pair.control : pair.before })),
      removed: (base?.items ?? []).filter((graded) => !kept.has(graded)).map(({ item }) => `${id}: ${item.title}`),
      skills: this.#changes.flatMap((change, at) => (isUsed(change) ? at : [])),
    }
  }
}
