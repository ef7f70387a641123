import type { GradedCase, GradedItem } from '../../grade/graded-case.ts'
import { jsonOf } from '../../rubric/answer-json.ts'
import { groupBy } from '../../system/group.ts'
import { clip, oneLine } from '../../system/text/shorten.ts'
import { answerText, callsOf, flatten, type Json, type Round, type Transcript } from '../../transcript/transcript.ts'
import type { Assessment } from '../assess.ts'
import type { Finding } from '../finding.ts'

/** What a postmortem tells of an incident or a recording. It is small, and holds no transcript. */
export interface Narrative extends Omit<Assessment, 'findings'> {
  items: GradedItem[]
  findings: Finding[]
  trialCount: number
  /** Empty where the conversation breaks off before any answer. */
  conclusion: string
  /** What the agent ended on, where a later round changed that. */
  finalConclusion?: string
  /** Undefined where the transcript cannot show calls. */
  tools?: [name: string, count: number][]
  guidance: { round: number; message: string; scripted: boolean }[]
}

const MOST_CHARACTERS = 600
const ROOT_CAUSE = /^.{0,40}?(?:root[\s_-]?cause|根因|根本原因)/im
const HEADING = /^(?:#+ .*|\*\*[^*]*\*\*:?|.{0,20}[:：])$/

/** The paragraph in which an answer states its root cause, or else its first. */
function proseConclusion(answer: string): string {
  const from = ROOT_CAUSE.exec(answer)?.index ?? 0
  const paragraphs = answer
    .slice(from, from + 20 * MOST_CHARACTERS)
    .replace(/^(#+ .*)\n/gm, '$1\n\n')
    .split(/\n\s*\n/)
  const paragraph = paragraphs.map((text) => text.trim()).find((text) => text && !HEADING.test(text)) ?? answer
  return paragraph.trim()
}

/** The value of the first field, at any depth, that is named like a root cause. */
function rootCauseIn(value: Json | undefined): Json | undefined {
  const fields = value && typeof value === 'object' ? Object.entries(value) : []
  return (
    fields.find(([key]) => /^(root[ _-]?cause|根因)$/i.test(key))?.[1] ??
    fields.map(([, field]) => rootCauseIn(field)).find(Boolean)
  )
}

function conclusionOf(round: Round): string {
  const isStructured = round.answer?.data !== undefined || /^\s*(```\w*\s*)?\{/.test(round.answer?.text ?? '')
  const json = isStructured ? jsonOf(round).at(-1)?.value : undefined
  const text = json ? flatten(rootCauseIn(json) ?? json).replaceAll('\n', '; ') : proseConclusion(answerText(round))
  return clip(text, MOST_CHARACTERS)
}

function toolCounts({ rounds }: Transcript): [string, number][] {
  return [...groupBy(callsOf(rounds), ({ name }) => name)].map(([name, calls]) => [name, calls.length])
}

/** Of several trials, it tells of the first in which an item was not met. */
export function narrativeOf({ trials, items }: GradedCase, assessment: Assessment): Narrative | undefined {
  const failed = trials.find((_, index) =>
    items.some(({ green, trials: grades }) => !green && grades[index]?.outcome === 'fail'),
  )
  const { transcript, source } = failed ?? trials[0] ?? {}
  if (!transcript) return undefined
  const conclusions = transcript.rounds.map(conclusionOf).filter(Boolean)
  const [conclusion = '', last] = [conclusions[0], conclusions.at(-1)]
  // Copied, because a slice of a string keeps the whole transcript's text alive.
  const told = structuredClone({
    ...assessment,
    findings: assessment.findings.map(({ trials: _, ...finding }) => finding),
    trialCount: trials.length,
    conclusion,
    finalConclusion: last === conclusion ? undefined : last,
    tools: transcript.showsCalls ? toolCounts(transcript) : undefined,
    guidance: transcript.rounds.slice(1).map(({ message }, index) => ({
      round: index + 2,
      message: oneLine(message, 500),
      scripted: source?.kind === 'live',
    })),
  })
  return { ...told, items }
}
