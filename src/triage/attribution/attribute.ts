import type { GradedCase, GradedItem } from '../../grade/graded-case.ts'
import { type CallPattern, evaluateCheck, onlyRestricts, wantedCalls } from '../../rubric/check.ts'
import { wasCalled } from '../../rubric/checks/calls.ts'
import { type Item, MOST_RUBRIC_BYTES } from '../../rubric/rubric.ts'
import { readText } from '../../system/files/read.ts'
import { oneLine, singleSpaced } from '../../system/text/shorten.ts'
import { whyCallsMayBeMissing } from '../../transcript/skill-loads.ts'
import { breaksOff, type Call, callsOf, describeCall, type Transcript } from '../../transcript/transcript.ts'
import { gistOf } from '../detectors/error-text.ts'
import { commandOf } from '../detectors/shell.ts'
import { statementsIn, statesFact } from './expectations.ts'
import { failedAttempt, failedLook, placeNotRead, wasNeverTried } from './looked.ts'
import { type Observed, observedIn } from './observations.ts'
import { type Sight, sightOfCheck, sightOfProse } from './seen.ts'
import { has, termsOf } from './words.ts'

/** Why the answer lacks something. Its texts are raw: whoever shows them escapes them. */
export type Attribution =
  | { kind: 'unused'; number: number; call: string; quote: string; bySubagent: boolean }
  /** A call that never returned has no `quote`. */
  | { kind: 'failed'; number: number; call: string; quote?: string }
  | { kind: 'unsought'; missing: string }

/** Something expected, and what became of it. */
export interface Gap {
  /** The item's line in expected.md. A sentence of the write-up has none. */
  line?: number
  expected: string
  attribution: Attribution
}

const MOST_QUOTED = 240
const MOST_ITEMS = 40

const shortly = (call: Call): string => oneLine(commandOf(call) ?? '', 120) || describeCall(call, 100)

function unused({ observation: { call, request, number }, line, hit }: Sight): Attribution {
  const text = singleSpaced(line)
  const from = text.length > MOST_QUOTED ? Math.max(0, text.indexOf(hit) - MOST_QUOTED / 3) : 0
  const quote = oneLine(from ? `…${text.slice(from).replace(/^[\udc00-\udfff]/, '')}` : text, MOST_QUOTED)
  return { kind: 'unused', number, call: shortly(request), quote, bySubagent: Boolean(call.subagent) }
}

function failed(call: Call, number: number): Attribution {
  const quote = call.status === 'stuck' ? undefined : oneLine(gistOf(call.result ?? ''), MOST_QUOTED) || 'no message'
  return { kind: 'failed', number, call: shortly(call), quote }
}

const readings = new WeakMap<Transcript, Observed>()

function observed(transcript: Transcript): Observed {
  const reading = readings.get(transcript) ?? observedIn(transcript.rounds)
  readings.set(transcript, reading)
  return reading
}

function ofCall(transcript: Transcript, pattern: CallPattern): Attribution | undefined {
  if (wasCalled(pattern, transcript)) return undefined
  const number = failedAttempt(transcript, pattern)
  const call = number && callsOf(transcript.rounds)[number - 1]
  if (call) return failed(call, number)
  if (whyCallsMayBeMissing(transcript) || !wasNeverTried(transcript, pattern)) return undefined
  return {
    kind: 'unsought',
    missing: `there is no call of ${pattern.tool}${pattern.with ? ` with ${pattern.with}` : ''}`,
  }
}

function ofProse(transcript: Transcript, text: string): Attribution | undefined {
  const reading = observed(transcript)
  const sight = sightOfProse(reading, text)
  if (sight) return unused(sight)
  // An answer that states the fact has found it some other way.
  const terms = termsOf(text)
  if (terms.filter((term) => has(reading.said, term)).length * 4 >= terms.length * 3) return undefined
  const look = failedLook(reading, text)
  if (look) return failed(look.call, look.number)
  const place = whyCallsMayBeMissing(transcript) ? undefined : placeNotRead(reading, text)
  return place ? { kind: 'unsought', missing: `no call read ${place}` } : undefined
}

const showsWork = (transcript: Transcript): boolean => transcript.showsCalls && !breaksOff(transcript)

/** What became of the evidence for an item that a transcript does not meet. Undefined where the calls do not show it. */
export function attributeItem(transcript: Transcript, { checks, title }: Item): Attribution | undefined {
  if (!showsWork(transcript)) return undefined
  const unmet = checks.filter(
    (check) => !onlyRestricts(check) && evaluateCheck(check, transcript, transcript.rounds.length).result === 'unmet',
  )
  const ofAnswer = statesFact(title) ? unmet.filter(({ kind }) => kind !== 'calls' && kind !== 'loads skill') : []
  const [sight] = ofAnswer.flatMap((check) => sightOfCheck(observed(transcript), check, title) ?? [])
  if (sight) return unused(sight)
  const [call] = unmet.flatMap(wantedCalls).flatMap((pattern) => ofCall(transcript, pattern) ?? [])
  if (call || (checks.length ? !ofAnswer.length : !statesFact(title))) return call
  const wanted = ofAnswer.flatMap((check) => (check.kind === 'says' ? check.text : []))
  const prose = checks.some(({ source }) => title.includes(source)) ? [] : [title]
  return ofProse(transcript, [...prose, ...wanted].join('; '))
}

const isUnjudged = ({ item, outcome }: GradedItem): boolean =>
  !item.checks.length && !item.problem && (outcome === 'undecided' || outcome === 'error')

/** What became of each thing that a trial's unmet items and the write-up expect. A case that passes is not read at all. */
export function gapsOf({ items, trials, testCase }: GradedCase, index: number): Gap[] {
  const transcript = trials[index]?.transcript
  if (!transcript || items.every(({ outcome }) => outcome === 'pass') || !showsWork(transcript)) return []
  const unaided = { ...transcript, rounds: transcript.rounds.slice(0, 1) }
  const ofItems = items
    .filter((graded) => graded.outcome !== 'pass')
    .slice(0, MOST_ITEMS)
    .flatMap((graded): Gap[] => {
      const { item, trials: grades } = graded
      const isUnmet = grades[index]?.last.result === 'unmet' || isUnjudged(graded)
      const judged = isUnmet ? transcript : grades[index]?.first.result === 'unmet' && unaided
      const attribution = judged && attributeItem(judged, item)
      return attribution ? [{ line: item.line, expected: item.title, attribution }] : []
    })
  const ofWriteUp = statementsIn(readText(testCase.rubricFile, MOST_RUBRIC_BYTES) ?? '').flatMap((expected): Gap[] => {
    const attribution = ofProse(transcript, expected)
    return attribution ? [{ expected, attribution }] : []
  })
  return [...ofItems, ...ofWriteUp]
}
