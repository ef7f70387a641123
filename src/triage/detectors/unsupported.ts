import { oneLine } from '../../system/text/shorten.ts'
import { flatten, isClosingCall } from '../../transcript/transcript.ts'
import type { Finding } from '../finding.ts'
import { cite, finding, listed, type PlacedCall, sequenceAround, type Timeline } from './timeline.ts'

/** An identifier or figure that an answer states as a fact. */
interface Claim {
  text: string
  sentence: string
  figure?: { digits: string; unit: string }
}

const ADVISES =
  /recommend|suggest|next step|remediat|mitigat|\bfix\b|\bactions?\b|prevent|\b(?:should|could|would|consider|try|if|e\.g|example|such as|default|typical(?:ly)?|usually)\b|^[\s\d.*-]{0,12}(?:set|run|add|raise|increase|reduce|lower|limit|scale|use|create|upgrade|change|check)\b|建议|方案|措施|修复|可以|应该|例如|比如|如果|默认|通常|调整|设置为|改为/i
const DERIVES =
  /[~≈<>]|\b(?:about|around|approx\w*|roughly|nearly|almost|over|under|than|total|sum|average|mean|combined|per)\b|约|左右|近|超过|以内|以上|共|合计|平均/i
const HEADING = /^(?:#{1,6} .*|\*\*[^*]{1,60}\*\*[:：]?|[^.。]{1,40}[:：])$/
const IDENTIFIER =
  /(?<![\w./-])(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=\d{0,63}[a-f])(?=[a-f]{0,63}\d)[\da-f]{12,64}|(?:\d{1,3}\.){3}\d{1,3}|(?!(?:SHA|UTF|ISO|RFC|CVE|AES|TOP)-)[A-Z][A-Z\d]{1,9}-\d{3,12}|(?!(?:utf|sha|top|p|step|phase|level|tier|round|gpt)-)[a-z]{2,30}(?:-[a-z]{2,30}){0,5}-(?:\d{1,3}|[a-z\d]{8,10}-(?=[a-z]{0,4}\d)[a-z\d]{5}))(?![\w-]|\.\d)|(?<=`)(?!(?:information_schema|performance_schema|mysql|spec|status|metadata|resources)\.)[a-z_]\w{1,63}\.(?!(?:com|org|net|io|js|ts|py|go|rs|md|sh|log|txt|json|ya?ml|toml|conf|sql)`)[a-z_]\w{1,63}(?=`)/g
const FIGURE =
  /(?<![\w.,:/#-])(\d{1,3}(?:,\d{3}){1,6}|\d{1,18})(\.\d{1,9})?(?: ?(%|ms|s|seconds?|[KMGT]i?B|[KMG]i|[kKM]|million|billion|rows|QPS)(?![a-zA-Z])| ?(毫秒|秒|万|亿|行)|(?![\w:/-]|[.,]\d| ?年))/g

/** The sentences that report, as against those that advise or show code. */
function* statementsIn(answer: string): Generator<string> {
  let [inCode, inAdvice] = [false, false]
  const isJson = /^(?:```json\s+)?\{/.test(answer)
  for (const line of answer.split('\n').map((text) => text.trim())) {
    if (line.startsWith('```')) inCode = !inCode && !isJson
    else if (inCode) continue
    else if (HEADING.test(line)) inAdvice = ADVISES.test(line)
    else if (!inAdvice) {
      for (const sentence of line.split(/(?<=\D\.) |[。；]|(?<=\d\.) (?=[A-Z])|",/)) {
        if (ADVISES.test(sentence)) break
        yield sentence
      }
    }
  }
}

function claimsIn(answer: string): Claim[] {
  const claims: Claim[] = []
  for (const sentence of statementsIn(answer.slice(0, 20_000))) {
    for (const [text] of sentence.matchAll(IDENTIFIER)) claims.push({ text, sentence })
    if (DERIVES.test(sentence)) continue
    for (const [text, whole = '', fraction = '', latin, chinese] of sentence.replace(/`[^`]*`/g, '').matchAll(FIGURE)) {
      const [digits, unit] = [whole.replaceAll(',', '') + fraction, latin ?? chinese ?? '']
      // A small bare number is mostly a count of the agent's own, and a year is common knowledge.
      const isTelling = unit ? !/^(?:0|100)$/.test(digits) : whole.length > 3 && !/^(?:19|20)\d\d$/.test(digits)
      if (isTelling) claims.push({ text, sentence, figure: { digits, unit } })
    }
  }
  return claims
}

/** Each claim costs a pass over the sources. */
const MOST_CLAIMS = 60
const MOST_OPERANDS = 40
const DECIMAL = [1, 1e3, 1e6, 1e9, 1e12, 1e-3, 1e-6]
const SCALES: [unit: RegExp, scales: number[]][] = [
  [/^%$/, [1, 0.01]],
  [/^[KMGT]i?B?$/, [...DECIMAL, 2 ** 10, 2 ** 20, 2 ** 30, 2 ** 40, 2 ** -10, 1e9 / 2 ** 20, 1e9 / 2 ** 30]],
  [/^(?:s|seconds?|秒)$/, [...DECIMAL, 1 / 60]],
  [/^[万亿]$/, [1, 1e4, 1e8, 1e-2, 1e2]],
  [/./, DECIMAL],
  [/^$/, [1, 1e3, 1e6, 1e-3, 1e-6]],
]

function numbersIn(text: string): number[] {
  const numbers = new Set<number>()
  for (const [number] of text.matchAll(/\d{1,20}(?:,\d{3}\b){0,6}(?:\.\d{1,20})?(?:e[+-]?\d\d?\b)?/g)) {
    if (!number.includes(',')) numbers.add(Number(number))
    else for (const reading of [number.replaceAll(',', ''), ...number.split(',')]) numbers.add(Number(reading))
  }
  return [...numbers]
}

/** Whether a figure is one of the numbers, rounded or in another unit, or comes from two of the operands. */
function follows({ digits, unit }: NonNullable<Claim['figure']>, numbers: number[], operands: number[]): boolean {
  const value = Number(digits)
  const zeros = Math.min(/0*$/.exec(digits)?.[0].length ?? 0, digits.length - 1)
  const lastPlace = digits.includes('.') ? 10 ** -(digits.length - digits.indexOf('.') - 1) : 10 ** zeros
  const margin = Math.min(lastPlace, Math.max(value * 0.05, Math.min(lastPlace, 1) / 2))
  const scales = SCALES.find(([pattern]) => pattern.test(unit))?.[1] ?? [1]
  const fits = (number: number): boolean => scales.some((scale) => Math.abs(number / scale - value) < margin)
  const derived = (a: number, b: number): number[] =>
    unit === '%'
      ? [a / b, Math.abs(a - b) / b, a / (a + b)].map((share) => share * 100).concat(a + b, a - b)
      : [a + b, a - b]
  const isClose = (number: number): boolean => Math.abs(number - value) <= margin / 2
  return (
    numbers.some(fits) ||
    operands.some((a) => operands.some((b) => a !== b && derived(a, b).some(unit === '%' ? isClose : fits)))
  )
}

function holds(text: string, part: string): boolean {
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
    const cutsNumber = (/^\d/.test(part) && /\d/.test(text.charAt(at - 1))) || /\d/.test(text.charAt(at + part.length))
    if (!cutsNumber) return true
  }
  return false
}

/** All that the agent was shown. The arguments of a call count once it has succeeded. */
function sourcesOf({ calls, messages }: Timeline, given: string): string {
  const shown = calls
    .filter(({ call }) => !isClosingCall(call))
    .flatMap(({ call }) => [call.result ?? '', call.status === 'ok' ? flatten(call.arguments) : ''])
  return [given, ...messages.map(({ text }) => text), ...shown].join('\n').toLowerCase()
}

/** Most claims are copied from a result as they stand, and so are found without a copy of all the sources. */
function isCopied({ text, figure }: Claim, evidence: readonly PlacedCall[]): boolean {
  return evidence.some(({ call }) => holds(call.result ?? '', figure?.digits ?? text))
}

/** `102,103,104` may be three numbers. */
function isList(text: string, sources: string): boolean {
  return /^[1-9]\d\d(?:,[1-9]\d\d){2,}$/.test(text) && text.split(',').every((part) => holds(sources, part))
}

function isNamed(identifier: string, sources: string): boolean {
  const name = identifier.toLowerCase()
  // An abbreviated digest may go on with a digit.
  if (/^[\da-f]+$/.test(name)) return sources.includes(name)
  if (holds(sources, name)) return true
  // Results give a database and its table in separate columns, and a node as `store_id: 3` or `tikv3`.
  if (/^[a-z_]\w*\./.test(name)) return name.split('.').every((part) => sources.includes(part))
  const [, kind, number] = /^([a-z]+)-(\d+)$/.exec(identifier) ?? []
  return Boolean(kind) && new RegExp(`${kind}(?:_?id)?[\\s"':=_]{0,4}${number}\\b`).test(sources)
}

/** D7, the cross-reference of the answers against their sources. */
export function unsupportedClaims(timeline: Timeline, given: string): Finding[] {
  const evidence = timeline.calls.filter(({ isEvidence }) => isEvidence)
  // Where a result was not kept, anything may have been in it. With no evidence at all, D6 speaks.
  if (!timeline.showsCalls || evidence.some(({ call }) => call.result === undefined)) return []
  if (!evidence.length && !given.trim()) return []
  const claims = timeline.answers
    .slice(-MOST_CLAIMS)
    .flatMap((answer) => claimsIn(answer.text).map((claim) => ({ ...claim, answer })))
    .slice(-MOST_CLAIMS)
  if (claims.every((claim) => isCopied(claim, evidence))) return []
  const sources = sourcesOf(timeline, given)
  const absent = claims.filter(
    ({ text, figure }) => !(figure ? holds(sources, figure.digits) || isList(text, sources) : isNamed(text, sources)),
  )
  const numbers = absent.some(({ figure }) => figure) ? numbersIn(sources) : []
  // Among many numbers some pair gives any figure, so only those that the answer quotes are then combined.
  const operands =
    numbers.length <= MOST_OPERANDS
      ? numbers
      : claims.flatMap((claim) => (claim.figure && !absent.includes(claim) ? [Number(claim.figure.digits)] : []))
  const unsupported = absent.filter(({ figure }) => !figure || !follows(figure, numbers, operands))
  const [first] = unsupported
  if (!first) return []
  const named = listed([...new Set(unsupported.map(({ text }) => text))], 8)
  const answers = unsupported.map(({ answer }) => answer)
  const sentences = [...new Set(unsupported.map(({ sentence }) => oneLine(sentence, 300)))].slice(0, 8)
  return [
    finding('D7', '', {
      type: 'CROSS-REF',
      severity: 'P2-medium',
      title: 'The answer states identifiers or figures that no source supports',
      description: `No tool result, message or input holds ${named}.`,
      ...cite('answer', answers),
      plan: {
        observed: [`Not in any source: ${named}`, ...sentences].join('\n'),
        sequence: sequenceAround(timeline, first.answer.after, 0),
        cause: 'The agent made the value up, miscopied it, or worked it out without showing how.',
        steps: [
          'Make the skill require each identifier and figure to be copied from a named result, or shown with its calculation.',
        ],
      },
    }),
  ]
}
