/** Signs of a complete answer, in English and Chinese. They say nothing about whether it is right. */
export interface AnswerQuality {
  has_root_cause: boolean
  has_evidence: boolean
  has_recommendation: boolean
  has_specific_table: boolean
  has_complete_sql: boolean
}

const ROOT_CAUSE = /root[\s_-]?cause|\bcaused by\b|\bthe cause (?:is|was)\b|根因|根本原因|原因(?:是|在于|为|[:：])/gi
const EVIDENCE = /\bevidence\b|\bas shown by\b|证据|依据/gi
const RECOMMENDATION =
  /\b(?:recommend|suggest|remediat|mitigat)\w*|\bnext steps?\b|\bwhat to do\b|\bfix\**:|# fix\b|建议|解决方案|修复方案|处理措施/gi
const DENIED_BEFORE =
  /(?:\b(?:no|without|(?:not|cannot|unable to|\w{2,8}n't) (?:\w{1,12} ){0,2}(?:the|a|any)) |(?:没有|无法|未能|未|无|缺少)[^\s，。]{0,4})$/i
const DENIED_AFTER =
  /^[\s*"':：]{0,8}(?:is |was |remains )?(?:still )?(?:unknown|unclear|undetermined|none\b(?! of)|n\/a|not (?:found|known|determined)|未知|不明|尚不|待定|无(?![\p{L}]))/iu

const TABLE = [
  /\btables?:? +[`'"*]+\w|[`'"]\w[\w.]{0,128}[`'"*]+ +table\b/i,
  /\btables?:? +\w{1,64}[._]\w|\w[._]\w{1,64} table\b/i,
  /表\s?[`'"“：:]?\s?[A-Za-z_]\w|\w[`'"”]?\s?表(?![示明现达])/,
  /\b(?:FROM|JOIN|UPDATE|INTO|TABLE) +`?[A-Za-z_]/,
  /(?<![\w./@-])[a-z_]\w{1,63}`?\.`?(?!(?:com|org|net|io|js|ts|py|go|md|sh|log|txt|json|ya?ml|toml|conf)\b)[a-z_]\w{1,63}(?![\w(/@-]|\.\w)/,
]

const STATEMENT =
  /\b(?:SELECT\b[^;]{1,2000}?\bFROM|UPDATE\s+\S+\s+SET|DELETE\s+FROM|INSERT\s+INTO|(?:ALTER|ANALYZE|CREATE)\s+(?:TABLE|(?:UNIQUE\s+)?INDEX))\s+[^\s;](?:(?!\n\n|```|` |`$)[^;。]){0,2000}/gm
const CODE = /```[\s\S]*?```|`[^`\n]+`/g
export const CUT = /\.\.\.|…|\(len[:=] ?\d+\)|\btruncated\b/i

const CAUSE = new RegExp(
  String.raw`${ROOT_CAUSE.source}|\bbecause\b|\bdue to\b|\b(?:cause|diagnosis)\**:|\bwhich caused\b|\bcausing\b|导致|由于|引起`,
  'gi',
)
const REMEDY = new RegExp(
  String.raw`${RECOMMENDATION.source}|\b(?:fix|resolution|solution|remedy)(?: \([^)\n]{1,30}\))?\**:|\bto (?:fix|resolve) (?:it|this)\b|\b(?:fixed|resolved) (?:it |this )?by\b|\bthe fix is\b`,
  'gi',
)
/** The agent speaks of its own limits or of work still to do, or asks. */
const NO_CONCLUSION =
  /\b(?:I|we)(?: \w+){0,2}(?: not|n['’]t| cannot| unable| need| stopped| gave up| failed)\b|\bto (?:find|determine|identify|pinpoint|tell|say)\b|\b(?:not|cannot|n['’]t) (?:be )?(?:determine|identif|establish|found|tell|say)|\b(?:unknown|unclear|undetermined)(?! \w)|\bsorry\b|[?？]$|无法确定|未能确定|不明/i
/** "recommendation" is also the name of a service, and a log can "suggest" a cause. */
const NO_ADVICE = /^(?:recommendation(?!s?\**[:：]|s?\**\n|s? (?:is|are) to)|suggests|suggesting)/i

function assertions(pattern: RegExp, text: string): RegExpExecArray[] {
  return [...text.matchAll(pattern)].filter(({ index, 0: found }) => {
    const end = index + found.length
    return (
      !DENIED_BEFORE.test(text.slice(Math.max(0, index - 50), index)) && !DENIED_AFTER.test(text.slice(end, end + 50))
    )
  })
}

const asserts = (pattern: RegExp, text: string): boolean => assertions(pattern, text).length > 0

/** Whether the words stand in a sentence that concludes something. A heading's sentence is the one below it. */
function concludes({ index, 0: found, input }: RegExpExecArray): boolean {
  const before = input
    .slice(Math.max(0, index - 200), index)
    .split(/[.!?]\s|[\n。]/)
    .at(-1)
  const end = index + found.length
  const after = /^[\s*:：]*((?:[^\n.。?？]|\.(?=\S))*[?？]?)/.exec(input.slice(end, end + 300))?.[1] ?? ''
  return /^(?!#).*\p{L}/u.test(after) && !NO_CONCLUSION.test(`${before}${found} ${after}`)
}

export function explainsCause(text: string): boolean {
  return assertions(CAUSE, text).some(concludes)
}

export function givesRemedy(text: string): boolean {
  return assertions(REMEDY, text).some(
    (found) => !NO_ADVICE.test(text.slice(found.index, found.index + 40)) && concludes(found),
  )
}

/** The SQL in an answer. Outside code, only capitals count: "select one from the list" is English. */
export function sqlStatements(text: string): { sql: string; isCut: boolean }[] {
  const inCode = (text.match(CODE) ?? []).flatMap((code) => code.match(new RegExp(STATEMENT, 'gim')) ?? [])
  const inProse = text.replace(CODE, '\n\n').match(STATEMENT) ?? []
  return [...inCode, ...inProse].map((sql) => ({ sql: sql.replace(/`$/, '').trim(), isCut: CUT.test(sql) }))
}

export function answerQuality(text: string): AnswerQuality {
  return {
    has_root_cause: asserts(ROOT_CAUSE, text),
    has_evidence: asserts(EVIDENCE, text),
    has_recommendation: asserts(RECOMMENDATION, text),
    has_specific_table: TABLE.some((pattern) => pattern.test(text)),
    has_complete_sql: sqlStatements(text).some(({ isCut }) => !isCut),
  }
}
