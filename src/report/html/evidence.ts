// Finds the words and the calls that a grade rests on, in a transcript as the page shows it.
import type { Grade, GradedItem } from '../../grade/graded-case.ts'
import { jsonOf } from '../../rubric/answer-json.ts'
import { type Check, evaluateCheck } from '../../rubric/check.ts'
import { lastAnswer, type TrackedSkill } from '../../rubric/kind.ts'
import { orNone } from '../../system/errors.ts'
import { yaml } from '../../system/files/yaml.ts'
import { codeBlock } from '../../system/text/escape.ts'
import { findPhrase, foldText, type Span } from '../../system/text/fold.ts'
import { runPattern } from '../../system/text/run-pattern.ts'
import { clip, oneLine } from '../../system/text/shorten.ts'
import { callsOf, describeCall, flatten, type Round, type Transcript } from '../../transcript/transcript.ts'
import type { Evidence, Mark } from './page-data.ts'

/** Makes text fit to show, without its secrets. It runs before any clipping, which could cut a secret in two. */
export type Clean = (text: string) => string

/** A transcript, and each round's answer as Markdown. */
export interface Shown {
  transcript: Transcript
  answers: string[]
  clean: Clean
  skills?: readonly TrackedSkill[]
}

const MOST_LINE = 1200
const MOST_MILLISECONDS = 1000
const MOST_JSON = 200_000

/** An answer that is JSON is set out as a block of code. */
export function answerMarkdown(round: Round): string {
  const { text = '', data } = round.answer ?? {}
  const [bare] = data === undefined && /^\s*[{[]/.test(text) ? jsonOf(round) : []
  const isBare = bare?.value !== undefined && bare.raw === text.trim()
  const value = isBare ? bare.value : data
  const block = value === undefined ? '' : codeBlock(JSON.stringify(value, null, 2), 'json')
  return [isBare ? '' : text, block].filter(Boolean).join('\n\n')
}

/** Finds a quote by its letters and digits, since its line breaks, emphasis and escapes may have been changed. */
function spanOf(text: string, quote: string): Span | undefined {
  const exact = quote ? text.indexOf(quote) : -1
  if (exact >= 0) return { start: exact, end: exact + quote.length }
  const lettersOf = (whole: string): RegExpExecArray[] => [
    ...whole.replace(/\\[nrt]/g, '  ').matchAll(/[\p{L}\p{N}]/gu),
  ]
  const joined = (letters: RegExpExecArray[]): string =>
    letters.map(([letter]) => letter.toLowerCase().charAt(0)).join('')
  const [letters, wanted] = [lettersOf(text), joined(lettersOf(quote))]
  const at = wanted ? joined(letters).indexOf(wanted) : -1
  const [first, last] = [letters[at], letters[at + wanted.length - 1]]
  return first && last && { start: first.index, end: last.index + last[0].length }
}

/** The key and value that a JSON Pointer leads to, in the last block of code that has them. */
function spanOfField(text: string, pointer: string): Span | undefined {
  const keys = pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))
  const blocks =
    text.length > MOST_JSON ? [] : [...text.matchAll(/(?<=(?:```|~~~)\w*\s*)[{[][\s\S]*?(?=```|~~~|$(?![\s\S]))/g)]
  for (const { 0: block, index } of blocks.toReversed()) {
    // JSON is YAML, whose parser knows where each value stands.
    const node = yaml().parseDocument(block).getIn(keys, true)
    if (!yaml().isNode(node) || !node.range) continue
    const key = /"(?:[^"\\\n]|\\.)*"\s*:\s*$/.exec(block.slice(Math.max(0, node.range[0] - 200), node.range[0]))
    return { start: index + node.range[0] - (key?.[0].length ?? 0), end: index + node.range[1] }
  }
  return undefined
}

function spanOfMatch(text: string, { pattern, flags }: { pattern: string; flags: string }): Span | undefined {
  const [match] = orNone(() => [
    runPattern(pattern, text, MOST_MILLISECONDS, () => new RegExp(pattern, flags).exec(text)),
  ])
  return match?.[0] ? { start: match.index, end: match.index + Math.min(match[0].length, MOST_LINE) } : undefined
}

function inAnswers(
  { answers }: Shown,
  met: boolean,
  latestFirst: boolean,
  find: (answer: string) => Span | undefined,
): Mark[] {
  const rounds = [...answers.keys()]
  for (const round of latestFirst ? rounds.toReversed() : rounds) {
    const span = find(answers[round] ?? '')
    if (span) return [{ met, round, ...span }]
  }
  return []
}

/** A check names a call by its number or its description. A judge may quote a part of its arguments or of its result. */
function inCalls({ transcript }: Shown, met: boolean, quote: string): Mark[] {
  const numbers = /^call \d+, /.test(quote) ? [...quote.matchAll(/(?:^|came before )call (\d+), /g)] : []
  if (numbers.length) return numbers.map(([, call]) => ({ met, call: Number(call) }))
  const calls = callsOf(transcript.rounds)
  const wanted = quote.replace(/…\)?$/, '')
  const quoted = calls.filter((call) =>
    [describeCall(call, Infinity), flatten(call.arguments), JSON.stringify(call.arguments)].some((text) =>
      text.includes(wanted),
    ),
  )
  const whole = quoted.filter((call) => describeCall(call) === quote)
  const call = [...whole, ...quoted].find(({ status }) => status === 'ok') ?? quoted[0]
  return call && wanted ? [{ met, call: calls.indexOf(call) + 1 }] : []
}

function marksOfCheck(check: Check, shown: Shown): Mark[] {
  const { transcript, clean, skills } = shown
  const { result, quote, closest } = evaluateCheck(check, transcript, transcript.rounds.length, [], skills)
  const met = result === 'met'
  if (result === 'error' || (met && check.never) || check.kind === 'at most') return []
  if (check.kind === 'field') return inAnswers(shown, met, true, (answer) => spanOfField(answer, check.pointer))
  if (check.kind !== 'says' && check.kind !== 'matches') return inCalls(shown, met, quote ?? closest ?? '')
  const wasFound = met || check.never
  if (check.kind === 'says' && wasFound) {
    const marks = inAnswers(shown, met, false, (answer) => findPhrase(foldText(answer), check.text))
    if (marks.length) return marks
  }
  if (check.kind === 'matches' && wasFound) {
    const marks = inAnswers(shown, met, false, (answer) => spanOfMatch(answer, check))
    if (marks.length) return marks
  }
  if (wasFound) return inAnswers(shown, met, false, (answer) => spanOf(answer, clean(quote ?? closest ?? '')))
  // What came closest is worth a mark only where it shares a word of some weight with what was wanted.
  const words = check.kind === 'says' ? (check.text.match(/\p{Script=Han}{2}|[\p{L}\p{N}]{4,}/gu) ?? []) : []
  const isNear = words.some((word) => closest?.toLowerCase().includes(word.toLowerCase()))
  return isNear ? inAnswers(shown, false, true, (answer) => spanOf(answer, clean(closest ?? ''))) : []
}

function marksOfVerdict({ result, quote, closest }: Grade, shown: Shown, wasAssisted: boolean): Mark[] {
  const [met, words] = [result === 'met', quote ?? closest]
  if (!words) return []
  const marks = inAnswers(shown, met, wasAssisted || !met, (answer) => spanOf(answer, shown.clean(words)))
  return marks.length ? marks : inCalls(shown, met, words)
}

/** How an item did in one trial, by that trial's own grades. */
export function evidenceOf(graded: GradedItem | undefined, trial: number, shown: Shown): Evidence | null {
  const grades = graded?.trials[trial]
  if (!grades) return null
  const { checks } = graded.item
  const { outcome, first, last } = grades
  const grade = last.result === 'met' && outcome !== 'pass' && outcome !== 'assisted' ? first : last
  const all = checks.length
    ? checks.flatMap((check) => marksOfCheck(check, shown))
    : marksOfVerdict(grade, shown, outcome === 'assisted')
  const marks = all.filter(({ met }) => met === (grade.result === 'met'))
  const said = lastAnswer(shown.transcript.rounds)
  const isAboutAnswer =
    grade.result !== 'met' && grade.result !== 'error' && !marks.length && (!grade.closest || grade.closest === said)
  const lines = {
    wanted: checks.length ? grade.wanted : undefined,
    quote: grade.quote,
    closest: isAboutAnswer ? undefined : grade.closest,
    said: isAboutAnswer ? oneLine(shown.answers.findLast(Boolean) ?? said, 400) : undefined,
    [grade.overridden ? 'a person' : 'reason']: grade.reason,
    'at first': outcome === 'assisted' ? 'Not met until a follow-up.' : undefined,
  }
  return {
    outcome,
    marks,
    lines: Object.entries(lines).flatMap(([label, text]) =>
      text ? [[label, clip(shown.clean(text), MOST_LINE)]] : [],
    ),
  }
}
