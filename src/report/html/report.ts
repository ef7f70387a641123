import path from 'node:path'
import type { Base } from '../../gate/base.ts'
import { gradeOnBase } from '../../gate/gated-case.ts'
import { type GradedCase, type GradedItem, isUnverified, type Outcome } from '../../grade/graded-case.ts'
import { describeUse, totalUse } from '../../recording/snapshot-use.ts'
import { runCase } from '../../run/run-case.ts'
import type { Session } from '../../run/session.ts'
import { wilson } from '../../system/statistics.ts'
import { printable } from '../../system/text/escape.ts'
import { clip } from '../../system/text/shorten.ts'
import { explain, remarksOn } from '../terminal.ts'
import { type Clean, type Timeline, timelineOf } from './timeline.ts'

/** The characters of steps that all cases share, and the most that one case takes. */
const STEPS_ROOM = 12_000_000
const MOST_ROOM_A_CASE = 400_000
const MOST_PROSE = 4000

type Interval = [met: number, of: number, low: number, high: number]

interface ItemOverview {
  line: number
  title: string
  outcome: Outcome
  green: boolean
  /** Unaided. Missing where nothing could be graded. */
  rate?: Interval
  base?: Interval
  /** The base has no item with this text. */
  isNew?: true
}

interface CaseOverview {
  id: string
  title: string
  items: ItemOverview[]
}

/** What the page parses when it opens. */
interface Overview {
  project: string
  cases: CaseOverview[]
  base?: { ref: string; commit: string; note?: string; removed: string[] }
}

/** What the page parses when a case is chosen. */
interface Detail {
  rootCause?: string
  notes: string[]
  items: { text: string; why: string; quote?: string; reason?: string }[]
  timelines: Timeline[]
}

export interface Report {
  overview: Overview
  /** Each case's `Detail`, as JSON: a clipped string would keep the whole transcript's text in memory. */
  details: string[]
}

function intervalOf({ unaided: { met, of } }: GradedItem): Interval | undefined {
  const { low, high } = wilson(met, of)
  return of ? [met, of, Number(low.toFixed(4)), Number(high.toFixed(4))] : undefined
}

function overviewOf(graded: GradedItem, clean: Clean): ItemOverview {
  const { item, outcome, green } = graded
  return { line: item.line, title: clip(clean(item.title), 300), outcome, green, rate: intervalOf(graded) }
}

function againstBase({ item }: GradedItem, before: GradedCase | undefined): Pick<ItemOverview, 'base' | 'isNew'> {
  const same = before?.items.find((one) => one.item.text === item.text)
  return same ? { base: intervalOf(same) } : { isNew: true }
}

function detailOf(graded: GradedCase, room: number, clean: Clean): Detail {
  const { rubric, trials, items, warnings, incident } = graded
  const [happened] = incident?.trials ?? []
  const prose = (text: string | undefined): string | undefined => text && clip(clean(text), MOST_PROSE)
  // The incident stands in as the only trial while there is no recording, and is then shown once.
  const isApart = incident && happened && JSON.stringify(happened) !== JSON.stringify(trials[0])
  const share = room / (trials.length + (isApart ? 1 : 0))
  const gradesIn = (all: GradedItem[], index: number): (GradedItem['trials'][number] | undefined)[] =>
    all.map((item) => item.trials[index])
  return {
    rootCause: prose(rubric.rootCause),
    notes: [
      ...(isUnverified(graded) ? ['Skill version unverified.'] : []),
      ...(incident?.fault ? [clean(`The incident cannot be shown. ${incident.fault}`)] : []),
      ...describeUse(totalUse(trials)).map(clean),
      ...warnings.map(({ line, message }) => clean(`expected.md:${line} ${message}`)),
    ],
    items: items.map((one) => ({
      text: prose(one.item.text) ?? '',
      why: prose((one.green ? remarksOn(one).join('\n') : explain(one, graded)).replaceAll('\n  ', '\n')) ?? '',
      ...(one.green && { quote: prose(one.shown.quote ?? one.shown.closest), reason: prose(one.shown.reason) }),
    })),
    timelines: [
      ...trials.map((trial, index) => timelineOf(`Trial ${index + 1}`, trial, gradesIn(items, index), share, clean)),
      ...(isApart ? [timelineOf('Incident', happened, gradesIn(incident.items, 0), share, clean)] : []),
    ],
  }
}

/** Replays the cases one at a time, so that only one case's transcripts are held at once. */
export async function gatherReport(session: Session, ids: readonly string[], base?: Base): Promise<Report> {
  const clean: Clean = (text) => session.redact(printable(text))
  const room = Math.min(MOST_ROOM_A_CASE, STEPS_ROOM / ids.length)
  const cases: CaseOverview[] = []
  const details: string[] = []
  const removed = (base?.ids ?? []).filter((id) => !ids.includes(id)).map((id) => `${id}: the whole case`)
  for (const id of ids) {
    const graded = await runCase(session, id)
    const before = base && (await gradeOnBase(base, id))
    const texts = new Set(graded.rubric.items.map(({ text }) => text))
    for (const { text, title } of before?.rubric.items ?? []) if (!texts.has(text)) removed.push(`${id}: ${title}`)
    const heading = graded.testCase.title ?? graded.rubric.title ?? ''
    const title = heading.startsWith(id) ? heading.slice(id.length).replace(/^[\s:：–—-]+/, '') : heading
    cases.push({
      id: printable(id),
      title: clip(clean(title), 300),
      items: graded.items.map((item) => ({ ...overviewOf(item, clean), ...(base && againstBase(item, before)) })),
    })
    details.push(JSON.stringify(detailOf(graded, room, clean)))
  }
  const about = base && {
    ref: clean(base.ref),
    commit: base.commit.slice(0, 7),
    note: base.note && clean(base.note),
    removed: removed.map((line) => clip(clean(line), 400)),
  }
  return { overview: { project: clean(path.basename(session.project.root)), cases, base: about }, details }
}
