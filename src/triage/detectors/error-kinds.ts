import type { IssueType, Severity } from '../finding.ts'
import { statusOf } from './error-text.ts'

export interface ErrorKind {
  origin: 'D1' | 'D2'
  type: IssueType
  severity: Severity
  /** `agent`: a mistake in one call can cause it. `access`: no retry, and no success at something else, mends it. */
  blames?: 'agent' | 'access'
  cause: string
  steps: string[]
}

const WRONG_NAME = { origin: 'D2', type: 'KNOWLEDGE', severity: 'P2-medium' } as const
const LASTING = { origin: 'D1', type: 'TOOLING', severity: 'P1-high' } as const
const PASSING = { origin: 'D1', type: 'TOOLING', severity: 'P2-medium' } as const

const WRONG_PATH: ErrorKind = {
  ...WRONG_NAME,
  severity: 'P3-low',
  blames: 'agent',
  cause: 'The path does not exist from where the agent runs. It was guessed, or the file has moved.',
  steps: [
    'Search the skills for the path in the error, and correct it.',
    'If no skill gives the path, state it, and the folder that it is relative to.',
  ],
}

export const UNKNOWN_KIND: ErrorKind = {
  ...PASSING,
  blames: 'agent',
  cause:
    'The error is of no known kind, so the transcript does not show whether the tool or its arguments are at fault.',
  steps: [
    'Run the failed call by itself, with the same arguments.',
    "If it fails again, search the tool's source for the error's words. If it works, look at the service's logs for the time of the run.",
  ],
}

/** The first that fits counts. A status that says who is at fault comes before the error's words. */
const KINDS: (ErrorKind & { status?: RegExp; words?: RegExp })[] = [
  {
    ...LASTING,
    blames: 'access',
    status: /401/,
    words:
      /unauthori[sz]ed|unauthenticated|authentication (?:failed|required)|(?:token|credentials?)\b.{0,20}(?:expired|invalid)|(?:invalid|expired) (?:token|api key|credential)|未授权|认证失败|未登录/i,
    cause:
      "The service does not accept the tool's credential: it is missing, expired or meant for another environment.",
    steps: [
      "Find which credential the tool sends in the agent's environment, and renew it.",
      'Check it when the agent starts, so that an expired one shows before a diagnosis.',
    ],
  },
  {
    ...LASTING,
    blames: 'access',
    status: /403/,
    words: /forbidden|(?:permission|access|command) denied|not permitted|EACCES|无权|权限不足|没有权限|拒绝访问/i,
    cause: "The agent's account may not use this resource.",
    steps: [
      'Grant the account access to the resource in the failed call.',
      'If it is off limits on purpose, say so in the skill, and name what to read in its place.',
    ],
  },
  {
    ...LASTING,
    status: /410/,
    words: /\b(?:api|endpoint|version)\b.{0,40}(?:removed|deprecated|retired|no longer)|已下线|已废弃/i,
    cause: 'The tool calls an endpoint or API version that the service has removed. No retry can succeed.',
    steps: [
      "Find the replacement in the service's changelog, and move the tool to it, with any change to paging and fields.",
      'Search the skills and their scripts for other uses of the old endpoint.',
    ],
  },
  {
    ...PASSING,
    status: /429/,
    words: /rate.?limit|too many requests|quota exceeded|throttl|限流|过于频繁/i,
    cause: "The calls exceed the service's rate limit or quota.",
    steps: [
      'Make the tool wait for Retry-After, or back off, a bounded number of times.',
      'Batch or cache its requests, and see whether parallel runs share one credential.',
    ],
  },
  {
    ...WRONG_NAME,
    words:
      /(?:unknown|no such|invalid|unrecognized|undefined|ambiguous) (?:column|field|table|database|metric|label|property)|\b(?:column|field|table|relation|metric|database)\b \S{0,100} ?(?:does not exist|doesn't exist|not found|is ambiguous)|cannot query field|未知的?(?:列|字段)|(?:列|字段|表|指标)[^，。]{0,60}不存在|不存在的?(?:列|字段|表)/i,
    cause:
      'The call names a column, field or table that the source does not have. The skill gives an outdated name, or none, so the agent guessed.',
    steps: [
      'Find the right name in the schema, or in a later call that succeeded.',
      "Correct it in the skill's example queries, and list the valid names there or in the tool's description.",
    ],
  },
  {
    ...WRONG_PATH,
    words:
      /no such file|ENOENT|FileNotFound|\b(?:file|path|directory)\b \S{0,200} ?(?:does not exist|not found)|(?:is|not) a directory|(?:文件|路径|目录)[^，。]{0,80}不存在|没有那个文件|找不到文件/i,
  },
  {
    ...PASSING,
    status: /408|504/,
    words: /timed? ?out|deadline exceeded|ETIMEDOUT|execution time exceeded|超时/i,
    cause: 'The call outran its time limit: it asks for too much, or the service was slow.',
    steps: [
      'Time the same call with a narrower range or a row limit. If that is quick, make the skill ask that way.',
      "If it is as slow, check the service's load before raising the tool's limit.",
    ],
  },
  {
    ...PASSING,
    words:
      /connection (?:refused|reset|closed)|ECONN|ENOTFOUND|no such host|could not resolve|(?:failed|unable) to connect|lost connection|unreachable|no route to host|x509|(?:ssl|tls|signed|issuer)\b.{0,30}certificate|certificate.{0,30}(?:verif|expired|signed|valid)|连接(?:失败|被拒绝)|无法连接/i,
    cause: 'The tool could not reach the service, or lost its connection.',
    steps: [
      "From the agent's environment, check the address, DNS, proxy and certificate that the tool uses.",
      'If they are right and the service was up, make the tool reconnect once.',
    ],
  },
  {
    ...PASSING,
    status: /5\d\d/,
    words: /internal (?:server )?error|service unavailable|bad gateway|服务不可用|内部错误/i,
    cause: 'The service behind the tool failed while it handled the request.',
    steps: [
      "Repeat the call. If it fails again, these arguments trigger a bug: find the request in the service's logs.",
      'If it works, make the tool retry 5xx replies with backoff.',
    ],
  },
  {
    ...LASTING,
    words:
      /command not found|(?:unknown|no such) tool|tool \S{0,80} ?not found|No module named|Cannot find module|未找到命令/i,
    severity: 'P2-medium',
    cause: "A tool, program or module that the agent relies on is not in the agent's environment.",
    steps: ['Install or register it there, or change the skill to name one that is.'],
  },
  {
    ...PASSING,
    status: /404/,
    words: /not ?found|does not exist|不存在|未找到/i,
    cause: "Either the resource in the call does not exist, or the tool's route to it is out of date.",
    steps: [
      "Call the tool for a resource that is known to exist. If that fails too, correct the tool's base URL or route.",
      'If it works, make the skill look the name up before it uses it.',
    ],
  },
  {
    ...PASSING,
    type: 'KNOWLEDGE',
    blames: 'agent',
    status: /400|422/,
    words:
      /syntax|parse error|validation ?error|(?:invalid|unknown|unexpected|unrecognized|missing|required) (?:\w+ )?(?:argument|param|flag|option|value)|is required|语法错误|参数(?:错误|无效)|缺少参数/i,
    cause: 'The tool rejected the form of the arguments.',
    steps: [
      "Compare the failed call with the tool's schema, or with a later call that succeeded.",
      "Put a working example in the skill or in the tool's description.",
    ],
  },
  {
    ...LASTING,
    words: /\b(?:Key|Type|Attribute|Index|Reference|Name|JSONDecode)Error\b|NullPointer|\bpanic:/,
    cause: "The tool's own code crashed, probably on input or a reply of a shape that it does not expect.",
    steps: [
      'Run the failed call by itself, and follow the stack trace to the line.',
      'Handle that shape, and keep the call as a test of the tool.',
    ],
  },
]

export function kindOf(gist: string): ErrorKind {
  const status = String(statusOf(gist))
  const byStatus = KINDS.find((kind) => kind.status?.test(status))
  if (byStatus && !/400|404|422|500/.test(status)) return byStatus
  return KINDS.find((kind) => kind === byStatus || kind.words?.test(gist)) ?? UNKNOWN_KIND
}
