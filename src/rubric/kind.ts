import type { Span } from '../system/text/fold.ts'
import { oneLine } from '../system/text/shorten.ts'
import { answerText, type Round, type Transcript } from '../transcript/transcript.ts'

/** A tool's name, in which `*` is a wildcard, and text that its arguments contain. */
export interface CallPattern {
  tool: string
  with?: string
  /** The name is in quotes, so no prefix is guessed at. */
  exactTool?: true
  /** The text is in quotes, so it is no list or pattern. */
  exactText?: true
  /** For `$ PROGRAM WORDS`: all of those. `tool` is then the program, and `with` the words. */
  command?: string[]
}

/** A skill that a check may name. */
export interface TrackedSkill {
  name: string
  folder: string
}

/** What looking for a check's condition turned up, whether the check wants it or forbids it. */
export type Search =
  | { state: 'found'; shown: () => string; quote?: string }
  | { state: 'absent'; closest: () => string }
  /** The answer is not of a kind that could show it, so neither the check nor its `never` is met. */
  | { state: 'unreadable'; shown: string }
  | { state: 'error'; problem: string }

/** A condition as a check. It is plain JSON, so it can pass between processes. `source` is the code span as written. */
export type Written<Condition> = Condition & { never: boolean; source: string }

/** A kind of check: what a module under checks/ exports. */
export interface Kind<Condition extends { kind: string }> {
  /** What stands before the colon, in lower case. */
  prefix: Condition['kind']
  /** What it reads. A check on calls is an error on plain text. */
  about: 'answer' | 'calls' | 'usage'
  /** Words one edit away from the prefix that people write for their own sake. */
  ordinaryWords: string
  /** Whether a word is meant as the prefix, ordinary or not. */
  isSlip?(word: string, body: string): boolean
  /** The condition after the colon; or what is wrong, and the remedy; or nothing, where the span is prose after all. */
  read(body: string): Condition | string | undefined
  /** The transcript ends with the round that is being graded. */
  search(check: Written<Condition>, transcript: Transcript, skills?: readonly TrackedSkill[]): Search
  /** Why the condition cannot be graded in a project with these skills, and the remedy. */
  problemWith?(condition: Condition, skills: readonly TrackedSkill[]): string | undefined
  /** Why a condition that can be read plainly does not say what it means, and the remedy. */
  slipIn?(condition: Condition): string | undefined
  /**
   * For a `never` that found nothing: an error if that proves nothing, because the check may mean something else that is
   * there, or because a part of the transcript is gone. `redact` holds the project's own patterns.
   */
  doubt?(
    check: Written<Condition>,
    transcript: Transcript,
    redact: readonly string[],
    skills?: readonly TrackedSkill[],
  ): Search | undefined
  /** Whether this text, as a call's argument in a follow-up, would tell the agent what to answer. */
  isGivenAwayBy?(check: Written<Condition>, text: string): boolean
  /** Whether a hint holds the very answer, which makes its item an error. */
  isSpeltOutIn?(check: Written<Condition>, hint: string): boolean
  /** The calls that a follow-up may ask for, in order. */
  wantedCalls?(check: Written<Condition>): CallPattern[]
}

const CONTEXT = 60
const MOST_QUOTED = 240

/** A hit with a little of its line on each side, verbatim. */
export function excerpt(raw: string, { start, end }: Span): string {
  const before = raw.slice(Math.max(0, start - CONTEXT), start)
  const after = raw.slice(end, end + CONTEXT)
  const lead = before.includes('\n') || start <= CONTEXT ? before.replace(/^.*\n/s, '') : before.replace(/^\S*\s/, '')
  const trail =
    after.includes('\n') || after.length < CONTEXT ? after.replace(/\n.*/s, '') : after.replace(/\s\S*$/, '')
  return (lead + raw.slice(start, end) + trail)
    .slice(0, MOST_QUOTED)
    .replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '')
    .trim()
}

export function foundAt(raw: string, span: Span): Search {
  const quote = excerpt(raw, span)
  return { state: 'found', shown: () => oneLine(quote || raw, MOST_QUOTED), quote }
}

/** An error for a check that holds as it is written, and is broken as it may be meant. */
export function misread(found: string, remedy: string): Search {
  return { state: 'error', problem: `As it is written, this check finds nothing, but ${found}.\n${remedy}` }
}

export function lastAnswer(rounds: readonly Round[]): string {
  return oneLine(rounds.map(answerText).findLast(Boolean) ?? 'no answer')
}
