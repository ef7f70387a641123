import { oneLine } from '../system/text/shorten.ts'
import { breaksOff, type Transcript } from '../transcript/transcript.ts'
import { atMost } from './checks/at-most.ts'
import { calls } from './checks/calls.ts'
import { field } from './checks/field.ts'
import { loadsSkill } from './checks/loads-skill.ts'
import { matches } from './checks/matches.ts'
import { says } from './checks/says.ts'
import type { CallPattern, Kind, Search, TrackedSkill, Written } from './kind.ts'
import { prefixReader } from './prefix.ts'

export type { CallPattern, TrackedSkill }

const KINDS = [says, matches, calls, loadsSkill, field, atMost] as const

type Condition = Exclude<ReturnType<(typeof KINDS)[number]['read']>, string | undefined>

/** An exact check, of any kind. */
export type Check = Written<Condition>

const readPrefix = prefixReader(KINDS)

function kindOf(prefix: string): Kind<Condition> {
  const kind = KINDS.find((one) => one.prefix === prefix)
  if (!kind) throw new Error(`No kind of check has the prefix "${prefix}".`)
  return kind
}

export type ParsedSpan =
  | { type: 'check'; check: Check }
  | { type: 'known'; issue: string }
  | { type: 'hint'; hint: string }
  | { type: 'problem'; problem: string }
  | { type: 'prose' }

/** Reads the text of one code span, without its backticks. */
export function parseCheck(span: string): ParsedSpan {
  const source = span.trim()
  const prefix = readPrefix(source)
  if (!prefix) return { type: 'prose' }
  const wrong = (why: string): ParsedSpan => ({ type: 'problem', problem: `\`${oneLine(source, 100)}\` ${why}` })
  if ('meant' in prefix) {
    return wrong(`is not a check. Write "${prefix.meant}:", or start the span with a backslash if it is prose.`)
  }
  const { keyword, never, body } = prefix
  if (keyword === 'hint') {
    return body ? { type: 'hint', hint: body } : wrong('is empty. Write what a follow-up may say, or remove it.')
  }
  if (keyword === 'known') {
    const issue = /^ISS-\d+(?![\w-])/i.exec(body.normalize('NFKC'))?.[0].toUpperCase()
    return issue ? { type: 'known', issue } : wrong('names no issue. Write it as `known: ISS-0031`.')
  }
  const condition = kindOf(keyword).read(body)
  if (condition === undefined) return { type: 'prose' }
  if (typeof condition === 'string') return wrong(condition)
  if (never && keyword === atMost.prefix) return wrong('would ask for more than the limit. Remove "never".')
  // A check that asks for such a text may still find it. A `never` would hold for ever.
  const slip = never && kindOf(keyword).slipIn?.(condition)
  return slip ? wrong(slip) : { type: 'check', check: { ...condition, never, source } }
}

export interface CheckResult {
  result: 'met' | 'unmet' | 'error'
  /** The check, on one line. */
  wanted: string
  /** For an unmet check, on one line: what came closest, or what broke a `never`. */
  closest?: string
  /** For a met positive check: a verbatim excerpt of the answer, or the call. */
  quote?: string
  /** For an error: its cause and remedy. */
  problem?: string
}

type Skills = readonly TrackedSkill[] | undefined

/** Why a check cannot be graded in a project with these skills, and the remedy. */
function problemWith(check: Check, skills: Skills): string | undefined {
  return skills && kindOf(check.kind).problemWith?.(check, skills)
}

function searchOrDoubt(check: Check, transcript: Transcript, redact: readonly string[], skills: Skills): Search {
  const kind = kindOf(check.kind)
  const found = kind.search(check, transcript, skills)
  if (found.state !== 'absent') return found
  if (check.never) return kind.doubt?.(check, transcript, redact, skills) ?? found
  const slip = kind.slipIn?.(check)
  return slip ? { state: 'error', problem: `\`${oneLine(check.source, 100)}\` ${slip}` } : found
}

function search(
  check: Check,
  transcript: Transcript,
  roundCount: number,
  redact: readonly string[],
  skills: Skills,
): Search {
  const misnamed = problemWith(check, skills)
  if (misnamed) return { state: 'error', problem: misnamed }
  const rounds = transcript.rounds.slice(0, Math.max(0, roundCount))
  if (rounds.length === 0 || breaksOff(transcript)) {
    return { state: 'error', problem: 'The transcript breaks off before its answer. Record or import a complete run.' }
  }
  const kind = kindOf(check.kind)
  if (kind.about !== 'calls' || transcript.showsCalls)
    return searchOrDoubt(check, { ...transcript, rounds }, redact, skills)
  const problem = `This recording is plain text, which cannot show calls. Import a transcript that has its tool calls, or remove the \`${check.kind}:\` check.`
  return { state: 'error', problem }
}

function describe({ kind, never, source }: Check): string {
  const body = source.slice(source.search(/[:：]/) + 1).trim()
  return oneLine(never ? `never ${kind}: ${body}` : body)
}

/**
 * Grades a check on all calls and answers of the first `roundCount` rounds. `redact` is the setting of that name.
 * Without `skills`, a skill's name is taken as it is written.
 */
export function evaluateCheck(
  check: Check,
  transcript: Transcript,
  roundCount: number,
  redact: readonly string[] = [],
  skills?: Skills,
): CheckResult {
  const wanted = describe(check)
  try {
    const found = search(check, transcript, roundCount, redact, skills)
    switch (found.state) {
      case 'error':
        return { result: 'error', wanted, problem: found.problem }
      case 'unreadable':
        return { result: 'unmet', wanted, closest: found.shown }
      case 'absent':
        return check.never ? { result: 'met', wanted } : { result: 'unmet', wanted, closest: found.closest() }
      case 'found':
        if (check.never) return { result: 'unmet', wanted, closest: found.shown() }
        return { result: 'met', wanted, ...(found.quote && { quote: found.quote }) }
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    return { result: 'error', wanted, problem: "The transcript's JSON is nested too deeply to read. Record it again." }
  }
}

/** Whether a check wants something of the answer, and does not merely forbid it. */
export function asksOfAnswer({ kind, never }: Check): boolean {
  return !never && kindOf(kind).about === 'answer'
}

/** Whether a check only forbids or limits. Doing nothing meets it, and no later round mends it once it is broken. */
export function onlyRestricts({ kind, never }: Check): boolean {
  return never || kindOf(kind).about === 'usage'
}

export function isGivenAwayBy(check: Check, text: string): boolean {
  return !check.never && Boolean(kindOf(check.kind).isGivenAwayBy?.(check, text))
}

export function isSpeltOutIn(check: Check, hint: string): boolean {
  return !check.never && Boolean(kindOf(check.kind).isSpeltOutIn?.(check, hint))
}

export function wantedCalls(check: Check): CallPattern[] {
  return check.never ? [] : (kindOf(check.kind).wantedCalls?.(check) ?? [])
}
