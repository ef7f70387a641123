import { chosen } from '../config/choice.ts'
import type { Settings } from '../config/settings.ts'
import { type CallPattern, evaluateCheck, parseCheck } from '../rubric/check.ts'
import { ReplayerError } from '../system/errors.ts'
import { skillsLoadedBy } from '../transcript/skill-loads.ts'
import { type Call, callsOf, flatten, isClosingTool, type Transcript } from '../transcript/transcript.ts'
import { PLATFORM_SOURCES } from './platform-sources.ts'

/** Something that a diagnosis is expected to have looked at. Only a successful call covers it, never the answer's words. */
export interface DataSource {
  name: string
  description: string
  /** The call that a configured source asks for. */
  call?: CallPattern
  isCovered(transcript: Transcript): boolean
}

/** A call as lower-case words: what it reads from, and all that it says. */
interface Words {
  subject: string
  all: string
}

const RUNS_ANYTHING = / (bash|shell|exec|execute|run|command|script|sql|http|curl|fetch|api|request) /
const ONLY_LOOKS_AROUND = /^(?:command|cmd): (?:ls|find|echo|which|cat \S+\.md)\b/m
const NAMES_A_SOURCE = /^(source|data_?source|type|kind|action|endpoint): .*/gim

function words(text: string): string {
  return ` ${text
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, ' ')} `.replace(/ ti (db|kv) /g, ' ti$1 ')
}

/** A tool's name says what it reads, unless it is a shell or the like, where the arguments do. */
function wordsOf(call: Call): Words {
  const [name, args] = [words(call.name), flatten(call.arguments)]
  const runsAnything = RUNS_ANYTHING.test(name) && !ONLY_LOOKS_AROUND.test(args)
  const all = name + words(args)
  return { subject: runsAnything ? all : name + words(args.match(NAMES_A_SOURCE)?.join(' ') ?? ''), all }
}

const isTopSql = ({ subject }: Words): boolean => / top ?sql /.test(subject)
const SLOW_LOG = / slow ?(query|queries|logs?) /g

const TIDB: Record<string, [description: string, covers: (call: Words) => boolean]> = {
  metrics: ['the metrics', ({ subject }) => / (metrics?|prometheus|promql|grafana) /.test(subject)],
  topsql_tidb: [
    'Top SQL on TiDB',
    (call) =>
      isTopSql(call) &&
      (call.all.includes(' tikv ') ? / (tidb +tikv|tikv +tidb|(component|type) tidb) / : / tidb /).test(call.all),
  ],
  topsql_tikv: ['Top SQL on TiKV', (call) => isTopSql(call) && call.all.includes(' tikv ')],
  slowquery: ['the slow query log', ({ subject }) => subject.search(SLOW_LOG) >= 0],
  decoded_plan: ['the `decoded_plan` of the slow query', ({ all }) => all.includes(' decoded plan ')],
  logs: ['the logs', ({ subject }) => / (logs?|loki) /.test(subject.replace(SLOW_LOG, ' '))],
  events: ['the cluster events', ({ subject }) => / events? /.test(subject)],
}

/** The successful calls that gather evidence, as against loading a skill or closing the round. */
export function isEvidenceCall(call: Call): boolean {
  return call.status === 'ok' && !isClosingTool(call.name) && !skillsLoadedBy(call).length
}

function configuredSource(name: string, written: string): DataSource {
  const parsed = parseCheck(`calls: ${written.replace(/^`?(calls\s*:\s*)?|`$/g, '')}`)
  if (parsed.type !== 'check' || parsed.check.kind !== 'calls') {
    const cause = parsed.type === 'problem' ? parsed.problem : 'it is not a `calls:` check.'
    throw new ReplayerError(`replayer.yaml: coverage.${name}: ${cause}`)
  }
  const { check } = parsed
  // A check refuses a transcript that breaks off, and coverage is wanted for those too.
  const closed = ({ rounds, showsCalls }: Transcript): Transcript => ({
    showsCalls,
    rounds: [{ message: '', steps: callsOf(rounds), answer: { text: '.' } }],
  })
  return {
    name,
    description: name,
    call: check.first,
    isCovered: (transcript) => evaluateCheck(check, closed(transcript), 1).result === 'met',
  }
}

function builtIn(name: string, description: string, isReadBy: (call: Call) => boolean): DataSource {
  return {
    name,
    description,
    isCovered: ({ rounds }) => callsOf(rounds).some((call) => isEvidenceCall(call) && isReadBy(call)),
  }
}

const DEFAULTS = Object.entries(TIDB).map(([name, [description, covers]]) =>
  builtIn(name, description, (call) => covers(wordsOf(call))),
)
const BUILT_IN = [
  ...PLATFORM_SOURCES.map(({ name, description, isReadBy }) => builtIn(name, description, isReadBy)),
  ...DEFAULTS,
]

/** The project's `coverage:`, or else the seven sources of a TiDB diagnosis. */
export function dataSources(coverage: Settings['coverage']): DataSource[] {
  return coverage ? chosen('coverage', coverage, BUILT_IN, configuredSource) : DEFAULTS
}
