import type { DataSource } from '../../grade/data-sources.ts'
import { clip, oneLine } from '../../system/text/shorten.ts'
import type { Transcript } from '../../transcript/transcript.ts'
import { answerQuality } from '../answer-quality.ts'
import type { Finding } from '../finding.ts'
import { cite, finding, listed, sequenceAround, type Timeline } from './timeline.ts'

const BLAMES =
  /(?:^|[.。\n])(?![^.。\n]{0,200}(?:\bI |n't|not |unable|无法|未能))[^.。\n]{0,200}(?:\b(?:is|was) due to\b|\bcaused the\b|导致|引起)/i
const HOLDS_EVIDENCE = /```|(?:\d\d:\d\d:\d\d[^\n]{1,500}\n[^\n]{0,40}){2}|Traceback \(/

/** D6. */
export function baselessConclusions(timeline: Timeline, given: string): Finding[] {
  if (!timeline.showsCalls || given.trim()) return []
  const firstEvidence = timeline.calls.find(({ isEvidence }) => isEvidence)?.number ?? Infinity
  const early = timeline.answers.filter(({ after }) => after < firstEvidence)
  if (!early.length) return []
  const pastedIn = timeline.messages.find(({ text }) => HOLDS_EVIDENCE.test(text))?.round ?? Infinity
  const baseless = early.filter(({ text, round }) => {
    const opening = text.slice(0, 20_000)
    return round < pastedIn && (answerQuality(opening).has_root_cause || BLAMES.test(opening))
  })
  const [first] = baseless
  if (!first) return []
  return [
    finding('D6', '', {
      type: 'REASONING',
      severity: 'P1-high',
      title: 'The agent names a cause before it has read any evidence',
      description: `No call had returned evidence when the agent answered: "${oneLine(first.text, 200)}"`,
      ...cite('answer', baseless),
      plan: {
        observed: clip(first.text, 1500),
        sequence: sequenceAround(timeline, first.after, 0),
        cause: first.after
          ? 'None of its calls returned evidence, and the agent concluded all the same.'
          : 'The agent answered from the prompt alone.',
        steps: [
          'Make the skill name the data to read before any conclusion, and say that without it the cause is unknown.',
          'Add a `calls:` check for that data to the rubric.',
        ],
      },
    }),
  ]
}

/** D8. It is one fault whichever sources are skipped: each case skips a different few, and the remedy is the same. */
export function skippedSources(timeline: Timeline, required: readonly DataSource[]): Finding[] {
  const answer = timeline.answers.at(-1)
  if (!required.length || !timeline.showsCalls || answer?.round !== timeline.messages.length) return []
  // A source that was tried and failed was not skipped. D1 or D5 has it.
  const steps = timeline.calls.map(({ call }) => ({ ...call, status: 'ok' as const }))
  const tried: Transcript = { showsCalls: true, rounds: [{ message: '', steps }] }
  const skipped = required.filter((source) => !source.isCovered(tried))
  if (!skipped.length) return []
  const description = `The agent answered without trying to read ${listed(
    skipped.map((source) => oneLine(source.description, 80)),
    20,
  )}.`
  return [
    finding('D8', '', {
      type: 'FLOW',
      severity: 'P2-medium',
      title: 'The agent skips required data sources',
      description,
      ...cite('answer', [answer]),
      plan: {
        observed: description,
        sequence: sequenceAround(timeline, answer.after, 0),
        cause: 'The skill lets the agent stop at the first explanation that fits, or does not name these sources.',
        steps: [
          'List each source in the skill as a step before the conclusion, with the call that reads it.',
          'If a diagnosis does not need one, leave it out of `coverage:` in replayer.yaml.',
        ],
      },
    }),
  ]
}
