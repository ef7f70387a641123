import { chosen } from '../config/choice.ts'
import type { Settings } from '../config/settings.ts'
import { isEvidenceCall } from '../grade/data-sources.ts'
import { evaluateCheck, parseCheck } from '../rubric/check.ts'
import { literally } from '../rubric/readings.ts'
import { ReplayerError } from '../system/errors.ts'
import { answerText, callsOf, flatten, plainAnswer, type Transcript } from '../transcript/transcript.ts'
import { type AnswerQuality, answerQuality, explainsCause, givesRemedy } from './answer-quality.ts'

/** A sign of a complete diagnosis. It says nothing about whether the diagnosis is right. */
export interface QualitySign {
  name: string
  /** An agent that says and does nothing shows it too. */
  onlyForbids?: boolean
  /** What is missing, or undefined where the transcript shows the sign. */
  lackIn(transcript: Transcript): string | undefined
}

const answersOf = ({ rounds }: Transcript): string => rounds.map(answerText).join('\n\n')

function sign(name: string, lack: string, holds: (answer: string, transcript: Transcript) => boolean): QualitySign {
  return { name, lackIn: (transcript) => (holds(answersOf(transcript), transcript) ? undefined : lack) }
}

const worded = (name: keyof AnswerQuality, lack: string): QualitySign =>
  sign(name, lack, (answer) => answerQuality(answer)[name])

const DEFAULTS = [
  worded('has_root_cause', 'the answer states no root cause'),
  worded('has_evidence', 'the answer gives no evidence'),
  worded('has_recommendation', 'the answer recommends nothing'),
  worded('has_specific_table', 'the answer names no table'),
  worded('has_complete_sql', 'the answer holds no complete SQL statement'),
]

const NO_STUCK_TOOLS: QualitySign = {
  ...sign('no_stuck_tools', 'a tool call never returned', (_, { rounds }) =>
    callsOf(rounds).every(({ status }) => status !== 'stuck'),
  ),
  onlyForbids: true,
}

const MOST_LOOKED_UP = 200

/** What the patterns' groups capture in a text. */
function captured(text: string, ...patterns: RegExp[]): string[] {
  const all = patterns.flatMap((pattern) =>
    [...text.matchAll(pattern)].flatMap(([, ...groups]) => groups.filter(Boolean)),
  )
  return [...new Set(all)].slice(0, MOST_LOOKED_UP)
}

const hasWhole = (text: string, part: string): boolean =>
  text.includes(part) && new RegExp(`(?<![\\w-])${literally(part)}(?!\\w)`).test(text)

function wasReturned(parts: readonly string[], { rounds }: Transcript): boolean {
  const calls = callsOf(rounds).filter(isEvidenceCall)
  return parts.some((part) => calls.some(({ result = '' }) => hasWhole(result, part)))
}

const QUOTED = /`([^`\n]{6,200})`|["“]([^"”\n]{6,200})["”]|^[> ]*(\S.{15,200})$/gm
const VALUE = /(?<![\w.:-])(\w[\w.:-]{2,100}\w)/g
/** A figure, an ID, a phrase or a status such as OOMKilled. A plain word or a year is in any output by chance. */
const IS_PARTICULAR = /^(?!20\d\d$).*(?:\d|\w \w+ \w|\w: \w|[a-z][A-Z]|[A-Z]{2}[a-z]{2})/

function quotesEvidence(answer: string, transcript: Transcript): boolean {
  const asked = transcript.rounds.map(({ message }) => message).join('\n')
  const values = answer.match(VALUE)?.filter((value) => IS_PARTICULAR.test(value)) ?? []
  const parts = [...captured(answer, QUOTED), ...[...new Set(values)].slice(0, MOST_LOOKED_UP)]
  return wasReturned(
    parts.filter((part) => IS_PARTICULAR.test(part) && !hasWhole(asked, part)),
    transcript,
  )
}

/** Finds a name beside one of these kinds. It must be marked as a name, since "the failing pod" names none. */
function namesOne(kinds: string): (answer: string, transcript: Transcript) => boolean {
  const name = String.raw`(?:[\x60'"*]{1,2}([a-z][\w.-]{1,100})[\x60'"*]{1,2}|(?<![\w.-])([a-z][a-z\d]{0,60}[-_.][\w.-]{0,100}\w))`
  const patterns = [
    `${name} ?(?:${kinds})(?![a-z])`,
    `(?<![a-z])(?:${kinds})[:：]? ?${name}`,
    String.raw`\b(?:${kinds})/([a-z][\w.-]{0,100}\w)`,
  ]
  return (answer, transcript) =>
    wasReturned(captured(answer, ...patterns.map((one) => new RegExp(one, 'gi'))), transcript)
}

const KINDS =
  'pods?|deploy(?:ment)?|statefulset|daemonset|replicaset|(?:cron)?job|service|svc|ingress|node|configmap|secret|pvc|container|networkpolicy|节点|容器|服务'
const METRIC = /\b([a-z][a-z\d]{0,40}(?:[_:][a-z\d]{1,40}){2,12})\b/g

function namesMetric(answer: string, { rounds }: Transcript): boolean {
  const queries = callsOf(rounds).flatMap((call) => (isEvidenceCall(call) ? flatten(call.arguments) : []))
  return captured(answer, METRIC).some((metric) => queries.some((query) => hasWhole(query, metric)))
}

const BUILT_IN = [
  sign('explains_cause', 'the answer explains no cause', explainsCause),
  sign('quotes_evidence', 'the answer quotes nothing that a call returned', quotesEvidence),
  sign('gives_remedy', 'the answer neither proposes nor reports a remedy', givesRemedy),
  sign('names_resource', 'the answer names no Kubernetes resource that a call returned', namesOne(KINDS)),
  sign('names_metric', 'the answer names no metric that a call queried', namesMetric),
  sign('names_table', 'the answer names no table that a call returned', namesOne('table|relation|表')),
  ...DEFAULTS,
  NO_STUCK_TOOLS,
]

const EMPTY_ANSWERS = ['I do not know.', '无'].map(plainAnswer)

function ownSign(name: string, written: string, redact: readonly string[]): QualitySign {
  const fault = (cause: string): Error => new ReplayerError(`replayer.yaml: quality.${name}: ${cause}`)
  if (BUILT_IN.some((one) => one.name === name)) throw fault('a built-in sign has this name. Choose another.')
  const parsed = parseCheck(written.replace(/^`(.*)`$/, '$1'))
  if (parsed.type === 'problem') throw fault(parsed.problem)
  if (parsed.type !== 'check')
    throw fault(
      "it is not a check. Write a name, then a rubric's check in quotes, as in `links_runbook: 'says: runbook'`.",
    )
  const { check } = parsed
  if (!check.never && EMPTY_ANSWERS.every((empty) => evaluateCheck(check, empty, 1).result === 'met'))
    throw fault('any answer would meet it. Ask for something that only a complete one holds.')
  return {
    name,
    onlyForbids: check.never,
    lackIn(transcript): string | undefined {
      const { result, problem } = evaluateCheck(check, transcript, transcript.rounds.length, redact)
      return result === 'met' ? undefined : (problem ?? `\`${check.source}\` is not met`)
    },
  }
}

/** The project's `quality:`, or else the five signs of a TiDB diagnosis. No choice excuses a call that never returned. */
export function qualitySigns({ quality, redact = [] }: Partial<Pick<Settings, 'quality' | 'redact'>>): QualitySign[] {
  const signs = quality ? chosen('quality', quality, BUILT_IN, (name, check) => ownSign(name, check, redact)) : DEFAULTS
  return signs.includes(NO_STUCK_TOOLS) ? signs : [...signs, NO_STUCK_TOOLS]
}
