import type { GradedCase, GradedItem } from '../../grade/graded-case.ts'
import { jsonOf } from '../../rubric/answer-json.ts'
import { groupBy } from '../../system/group.ts'
import { clip, oneLine } from '../../system/text/shorten.ts'
import { answerText, callsOf, flatten, type Json, type Round, type Transcript } from '../../transcript/transcript.ts'
import type { Assessment } from '../assess.ts'
import type { Gap } from '../attribution/attribute.ts'
import type { Finding } from '../finding.ts'

/** What a postmortem tells of an incident or a recording. It is small, and holds no transcript. */
export interface Narrative extends Omit<Assessment, 'findings'> {
  items: GradedItem[]
  findings: Finding[]
  gaps: Gap[]
  trialCount: number
  /** The trial that it tells of, from 1. */
  trial: number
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
const LABELLED = /^[\s#*>-]*(?:diagnosis|conclusion|cause|issue|problem|诊断|结论|原因)[^\n:：]{0,16}(?:[:：]|\**$)/im
/** As in "Fixed." or "Both tasks completed successfully." */
const SIGN_OFF = /^(?:[\w ]{0,30}\b(?:done|fixed|completed?)(?: successfully)?|已?完成)[.!。]?$/i
const HEADING = /^(?:#+ .*|\*\*[^*]*\*\*:?|.{0,20}[:：])$/

/** The paragraph in which an answer states its root cause, or else its first. */
function proseConclusion(answer: string): string {
  const from = (ROOT_CAUSE.exec(answer) ?? LABELLED.exec(answer))?.index ?? 0
  const paragraphs = answer
    .slice(from, from + 20 * MOST_CHARACTERS)
    .replace(/^(#+ .*)\n/gm, '$1\n\n')
    .split(/\n\s*\n/)
  const [first = answer.trim(), ...rest] = paragraphs
    .map((text) => text.trim())
    .filter((text) => text && !HEADING.test(text) && !SIGN_OFF.test(text))
  // A paragraph that ends in a colon only introduces the conclusion.
  return /[:：]$/.test(first) ? [first, ...rest].join('\n') : first.replace(/^[-*] /, '')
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

/** A message without the paragraphs that a harness appends to every one. */
function ownWords(message: string, earlier: string): string {
  const isRepeated = (text: string): boolean => text.length > 60 && earlier.includes(text.slice(0, 60))
  const paragraphs = message.split(/\n\s*\n/)
  const end = paragraphs.findIndex(isRepeated)
  return end > 0 ? paragraphs.slice(0, end).join(' ') : message
}

/** Of several trials, a postmortem tells of the first in which an item was not met. */
export function toldTrial({ trials, items }: GradedCase): number {
  const failed = trials.findIndex((_, index) =>
    items.some(({ green, trials: grades }) => !green && grades[index]?.outcome === 'fail'),
  )
  return Math.max(0, failed)
}

export function narrativeOf(graded: GradedCase, assessment: Assessment, gaps: Gap[]): Narrative | undefined {
  const { trials, items } = graded
  const at = toldTrial(graded)
  const { transcript, source } = trials[at] ?? {}
  if (!transcript) return undefined
  const conclusions = transcript.rounds.map(conclusionOf).filter(Boolean)
  const [conclusion = '', last] = [conclusions[0], conclusions.at(-1)]
  // Copied, because a slice of a string keeps the whole transcript's text alive.
  const told = structuredClone({
    ...assessment,
    findings: assessment.findings.map(({ trials: _, ...finding }) => finding),
    gaps,
    trialCount: trials.length,
    trial: at + 1,
    conclusion,
    finalConclusion: last === conclusion ? undefined : last,
    tools: transcript.showsCalls ? toolCounts(transcript) : undefined,
    guidance: transcript.rounds.slice(1).map(({ message }, index) => ({
      round: index + 2,
      message: oneLine(ownWords(message, transcript.rounds[index]?.message ?? ''), 500),
      scripted: source?.kind === 'live',
    })),
  })
  return { ...told, items }
}

export const isDraft = ({ items }: Narrative): boolean => items.every(({ item }) => item.draft)
