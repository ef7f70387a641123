import { programName } from '../system/shell/words.ts'
import { commandLineOf, mayRunShell, shellReadingOf } from '../transcript/shell-calls.ts'
import { type Call, flatten } from '../transcript/transcript.ts'

/** How the shell, kubectl, curl, Prometheus, gh, psql and mysql begin when they have got nothing. */
const REFUSALS = [
  /.{0,80}command not found|\S*sh: \d+: \S+: not found/,
  /Error from server|The connection to the server|Unable to connect to the server/,
  /error: (?:error from server|You must|the server doesn't have|unknown (?:command|flag|shorthand)|a container name|container \S+ is not valid|context \S+ does not exist)/,
  /curl: \(\d+\)|\{\s*"status": ?"error",\s*"(?:errorType|error)"/,
  /failed to get run|gh: |To get started with GitHub CLI/,
  /psql: error|ERROR: {2}(?:permission denied|syntax error|\w+ \S+ does not exist)|ERROR \d{4} \(\w{5}\)/,
]
/** What kubectl and mysql print first, whatever follows. */
const PREAMBLE = String.raw`(?:(?:E\d{4} [^\n]{0,60} memcache\.go:|Defaulted container |mysql: \[Warning\])[^\n]*\n)*`
/** A pipe hides the exit code, so such a call can look successful. */
const NEVER_ARRIVED = new RegExp(String.raw`^\s*${PREAMBLE}(?:${REFUSALS.map(({ source }) => source).join('|')})`)
const WRITES = / (?:create|update|delete|patch|apply|scale|exec|run pod|pods run|rerun|cancel) /

/** A call's `description` is the agent's word, and is no evidence. */
function scriptOf(call: Call): string {
  return mayRunShell(call.name) ? (commandLineOf(call.arguments) ?? '') : ''
}

/** Each command of a call, from its program on. A word with spaces is only mentioned, so it is left out. */
function commandsOf(call: Call): string[] {
  if (/(?:^|[_.])kubectl$/i.test(call.name)) return [`kubectl ${commandLineOf(call.arguments) ?? ''}`]
  const { commands } = mayRunShell(call.name) ? shellReadingOf(call) : { commands: [] }
  return commands.map(({ words: [program, ...args] }) =>
    [programName(program), ...args.map(({ text }) => (/\s/.test(text) ? '_' : text))].join(' '),
  )
}

function ran(call: Call, command: RegExp): boolean {
  return commandsOf(call).some((one) => command.test(one) && !/ (?:-h|--help)\b/.test(one))
}

/** Whether a tool that only reads has all of these in its name. */
function isNamed({ name }: Call, ...parts: RegExp[]): boolean {
  const words = ` ${name.replace(/(?<=[a-z])(?=[A-Z])|[\W_]+/g, ' ').toLowerCase()} `
  return !WRITES.test(words) && parts.every((part) => part.test(words))
}

const TAKES_VALUE = '(?:-[nsol]|--(?:namespace|context|kubeconfig|cluster|server|as)) '
const FLAGS = String.raw`(?: +${TAKES_VALUE}+\S+| +(?!${TAKES_VALUE})-\S+)*`
const kubectl = (verb: string): RegExp => new RegExp(String.raw`^(?:kubectl|oc)${FLAGS} +(?:${verb})(?!\S)`)
const GET = kubectl(String.raw`get(?!${FLAGS} +(?:events?|ev|--raw)\b)|describe`)
const EVENTS = kubectl(String.raw`describe|events|get${FLAGS} +(?:\S+,)?(?:events?|ev)(?:,\S+)?`)
const LOGS = kubectl('logs')
const KUBERNETES = / (?:kubectl|k8s|kubernetes|pods?) /

/** One call may run several commands, of which the cluster allows only the first. */
function wasForbidden({ result = '' }: Call, resource: string): boolean {
  return new RegExp(String.raw`^Error from server \(Forbidden\).* resource "${resource}"`, 'm').test(result)
}

/** The text that a call gave to a database, by its client or by a tool for SQL. */
function sqlOf(call: Call): string {
  if (ran(call, /^(?:(?:kubectl|docker) .*exec .*)?\b(?:psql|mysql|mariadb|sqlite3|clickhouse(?:-client)?)(?!\S)/))
    return scriptOf(call)
  return isNamed(call, / (?:sql|query|postgres\w*|mysql|db|database) /) ? flatten(call.arguments) : ''
}

const SOURCES: Record<string, [description: string, reads: (call: Call) => boolean]> = {
  k8s_resources: [
    'the state of the Kubernetes resources',
    (call) =>
      ran(call, GET) ||
      (isNamed(call, KUBERNETES, / (?:get|list|describe|resources?) /) &&
        !isNamed(call, / (?:logs?|events?|contexts?|configuration|api) /)),
  ],
  // `describe` ends with the object's events.
  k8s_events: [
    'the Kubernetes events',
    (call) =>
      (ran(call, EVENTS) && !wasForbidden(call, 'events')) ||
      isNamed(call, KUBERNETES, / (?:events?|describe) /) ||
      isNamed(call, /^ (?:events list|(?:get|list) events) $/) ||
      (isNamed(call, KUBERNETES) && /^(?:kind|resource_?type): events?$/im.test(flatten(call.arguments))),
  ],
  k8s_logs: [
    "the containers' logs",
    (call) =>
      (ran(call, LOGS) && !wasForbidden(call, 'pods/log')) ||
      ran(call, /^(?:stern|logcli query) /) ||
      isNamed(call, / logs? /, / (?:kubectl|k8s|kubernetes|pods?|container|loki) /),
  ],
  prometheus: [
    'the metrics in Prometheus',
    (call) =>
      ran(call, /^promtool query /) ||
      (ran(call, /^(?:curl|wget|kubectl get --raw)\b/) && /(?<!loki)\/api\/v1\/query/.test(scriptOf(call))) ||
      isNamed(call, /^ prometheus $| promql /) ||
      isNamed(call, / (?:prometheus|prom|thanos|mimir|metrics?) /, / query /),
  ],
  ci_logs: [
    "the failed job's log",
    (call) =>
      ran(call, /^(?:gh run view .*--log|gh api .*\/logs\b|glab ci trace\b)/) ||
      isNamed(call, / (?:ci|workflow|jobs?|build|pipeline) /, / (?:logs?|trace) /),
  ],
  db_activity: [
    "the database's sessions, locks or slow queries",
    (call) =>
      isNamed(call, / (?:db activity|slow ?(?:query|queries|log)|top queries|processlist) /) ||
      /\b(?:pg_stat_\w+|pg_locks|processlist|performance_schema|innodb[ _](?:status|trx)|slow_log|query_log)\b/i.test(
        sqlOf(call),
      ),
  ],
  query_plan: [
    "the query's plan",
    (call) =>
      isNamed(call, / (?:query plan|explain (?:query|sql)) /) ||
      /\bexplain\b[^;]{0,200}\b(?:select|update|delete|insert|with)\b/i.test(sqlOf(call)),
  ],
}

/** The data sources that a project may choose by name, beside the default ones. Each takes a successful call. */
export const PLATFORM_SOURCES = Object.entries(SOURCES).map(([name, [description, reads]]) => ({
  name,
  description,
  isReadBy: (call: Call): boolean => reads(call) && !NEVER_ARRIVED.test(call.result ?? ''),
}))
