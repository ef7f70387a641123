/** An identifier or figure that an answer states as a fact. */
export interface Claim {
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

export function claimsIn(answer: string): Claim[] {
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
