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

function asserts(pattern: RegExp, text: string): boolean {
  return [...text.matchAll(pattern)].some(({ index, 0: found }) => {
    const end = index + found.length
    return (
      !DENIED_BEFORE.test(text.slice(Math.max(0, index - 50), index)) && !DENIED_AFTER.test(text.slice(end, end + 50))
    )
  })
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
