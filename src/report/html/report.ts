import path from 'node:path'
import type { Base } from '../../gate/base.ts'
import { type GradedCase, type GradedItem, isUnverified } from '../../grade/graded-case.ts'
import { nameableSkills } from '../../recording/skills.ts'
import { describeUse, totalUse } from '../../recording/snapshot-use.ts'
import type { Item } from '../../rubric/rubric.ts'
import { runCase } from '../../run/run-case.ts'
import type { Session } from '../../run/session.ts'
import { digest } from '../../system/files/hash.ts'
import { wilson } from '../../system/statistics.ts'
import { printable } from '../../system/text/escape.ts'
import { clip } from '../../system/text/shorten.ts'
import { describeRefused } from '../../transcript/refused-calls.ts'
import { STATUS_WORDS } from '../gate-summary.ts'
import { describeStaleness, remarksOn } from '../terminal.ts'
import { AgainstBase, type Before, fallOf } from './against-base.ts'
import type { Clean } from './evidence.ts'
import type { CaseOverview, Detail, Interval, Question, Report } from './page-data.ts'
import { timelineOf } from './timeline.ts'

/** The characters of steps that all cases share, and the most that one case takes. */
const STEPS_ROOM = 11_000_000
const MOST_ROOM_A_CASE = 400_000
const MOST_PROSE = 4000

export interface ReportOptions {
  base?: Base
  /** For each item, what a person can settle. */
  questionsOf?: (graded: GradedCase, clean: Clean) => Promise<(Question[] | undefined)[]>
}

export function itemKey({ title, checks }: Item): string {
  const short = (text: string): string => digest(text).slice(-6)
  return short(title) + (checks.length ? short(checks.map(({ source }) => source).join('\n')) : '')
}

export function shownText({ text }: Item, clean: Clean): string {
  return clip(clean(text), MOST_PROSE)
}

function intervalOf(graded: GradedItem | undefined): Interval | undefined {
  const { met = 0, of = 0 } = graded?.unaided ?? {}
  const { low, high } = wilson(met, of)
  return of ? [met, of, Number(low.toFixed(4)), Number(high.toFixed(4))] : undefined
}

/** What holds for an item whichever trial is in view. */
function remarksFor(one: GradedItem): string[] {
  if (one.green) return remarksOn(one)
  if (one.outcome === 'error') return one.trials.length ? [] : [one.shown.reason ?? '']
  if (one.outcome === 'assisted') return ['Met only after a follow-up, and "assisted: fail" is set.']
  return one.outcome === 'undecided' && one.shown.advice ? [one.shown.advice] : []
}

function detailOf(graded: GradedCase, before: Before | undefined, room: number, clean: Clean): Detail {
  const { rubric, trials, items, warnings, incident, changes } = graded
  const [happened] = incident?.trials ?? []
  const prose = (text: string): string => clip(clean(text), MOST_PROSE)
  // The incident stands in as the only trial while there is no recording, and is then shown once.
  const isApart = incident && happened && JSON.stringify(happened) !== JSON.stringify(trials[0])
  const count = trials.length + Number(Boolean(isApart)) + (before?.trials.length ?? 0)
  const showing = { clean, room: room / count, skills: nameableSkills(graded.skills) }
  const refused = describeRefused(trials.map(({ transcript }) => transcript))
  const onBase = before?.items.map((one) => one.graded) ?? []
  return {
    rootCause: rubric.rootCause && prose(rubric.rootCause),
    notes: [
      ...(changes.length ? [`Stale: ${describeStaleness(graded).join('\n')}`] : []),
      ...(isUnverified(graded) ? ['Skill version unverified.'] : []),
      ...(incident?.fault ? [`The incident cannot be shown. ${incident.fault}`] : []),
      ...(refused ? [`The client refused: ${refused}`] : []),
      ...(totalUse(trials)?.missed ? [describeUse(totalUse(trials)).join('\n')] : []),
      ...warnings.map(({ line, message }) => `expected.md:${line} ${message}`),
    ].map(prose),
    remarks: items.map((one) => remarksFor(one).map(prose)),
    timelines: [
      ...trials.map((trial, at) => timelineOf(`Trial ${at + 1}`, trial, items, at, showing)),
      ...(isApart ? [timelineOf('Incident', happened, incident.items, 0, showing)] : []),
    ],
    before: (before?.trials ?? []).map((trial, at) =>
      timelineOf(`${before?.areControls ? 'Control' : 'Base'} ${at + 1}`, trial, onBase, at, showing),
    ),
    skills: before?.skills ?? [],
  }
}

function overviewOf(
  graded: GradedCase,
  before: Before | undefined,
  questions: (Question[] | undefined)[],
  clean: Clean,
): CaseOverview {
  const { id } = graded.testCase
  const heading = graded.testCase.title ?? graded.rubric.title ?? ''
  const title = heading.startsWith(id) ? heading.slice(id.length).replace(/^[\s:：–—-]+/, '') : heading
  return {
    id: printable(id),
    title: clip(clean(title), 300),
    items: graded.items.map((one, at) => {
      const { item, outcome, green } = one
      const onBase = before?.items[at]
      const status = onBase?.pair?.status
      return {
        key: itemKey(item),
        line: item.line,
        title: clip(clean(item.title), 300),
        text: shownText(item, clean),
        outcome,
        green,
        rate: intervalOf(one),
        base: intervalOf(onBase?.graded),
        status: status && status !== 'unchanged' && status !== outcome ? STATUS_WORDS[status] : undefined,
        fall: onBase && fallOf(one, onBase),
        questions: questions[at],
      }
    }),
  }
}

/** Replays the cases one at a time, so that only one case's transcripts are held at once. */
export async function gatherReport(
  session: Session,
  ids: readonly string[],
  { base, questionsOf }: ReportOptions = {},
): Promise<Report> {
  const clean: Clean = (text) => session.redact(printable(text))
  const room = Math.min(MOST_ROOM_A_CASE, STEPS_ROOM / ids.length)
  const against = base && new AgainstBase(session, base)
  const cases: CaseOverview[] = []
  const details: string[] = []
  const removed: string[] = []
  for (const id of ids) {
    const graded = await runCase(session, id)
    const before = await against?.of(id)
    removed.push(...(before?.removed ?? []))
    cases.push(overviewOf(graded, before, (await questionsOf?.(graded, clean)) ?? [], clean))
    details.push(JSON.stringify(detailOf(graded, before, room, clean)))
  }
  const project = clean(path.basename(session.project.root))
  return { overview: { project, cases, base: against?.overview(ids, removed, clean) }, details }
}
