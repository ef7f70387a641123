import { oneLine } from '../../system/text/shorten.ts'

const WRAPPING =
  /^(?:Chunk ID:|Wall time:|Process exited with|Exit code:? -?\d+$|Original token count:|Output:$|Params used for the tool call:)/
const STATES_ERROR =
  /error|exception|fatal|panic|fail|denied|refused|forbidden|unauthori[sz]ed|not found|no such|unknown|invalid|timed? ?out|cannot|can't|unable|^curl: |\bHTTP\b|错误|失败|异常|超时|不存在|拒绝/i
const ENVELOPE_FIELD =
  /"(error|errorMessages|message|msg|detail|reason|code|status|status_?code)"\s{0,9}:[\s[]{0,20}(?:"((?:[^"\\]|\\.){1,400})|(\d{3,5})\b)/gi

/** The lines of a failed call's result, without what the harness put around them. A long one keeps both ends. */
export function errorLines(result: string): string[] {
  return (result.length > 6000 ? `${result.slice(0, 3000)}\n${result.slice(-3000)}` : result)
    .replace(/\p{Cc}\[[\d;]{0,20}m|<\/?tool_use_error>|^tool_call_metadata=\{[^\n}]*\}/gmu, '')
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line && !WRAPPING.test(line))
}

function fromEnvelope(json: string): string {
  return [...json.matchAll(ENVELOPE_FIELD)]
    .slice(0, 4)
    .map(([, , text, code]) => text?.replace(/\\(["\\/])/g, '$1') ?? `code ${code}`)
    .filter((text) => text !== 'error')
    .join(': ')
}

/** The one line of a result that says what went wrong. */
export function gistOf(result: string): string {
  const lines = errorLines(result)
  const whole = lines.join(' ')
  if (/^[[{]/.test(whole)) return oneLine(fromEnvelope(whole) || whole, 400)
  if (whole.includes('Traceback (most recent call last)')) {
    return oneLine(lines.findLast((line) => /^[\w.]+(?:Error|Exception)\b/.test(line)) ?? lines.at(-1) ?? '', 400)
  }
  const page = whole.search(/<(?:!doctype )?html/i)
  if (page >= 0) {
    const status = /\b[45]\d\d\b(?: [A-Z][a-z]+){0,3}/.exec(whole.slice(page).replace(/<[^<>]*>/g, '\n'))
    return oneLine(`${whole.slice(0, page)}${status ? `HTTP ${status[0]}` : 'an HTML page'}`, 400)
  }
  const at = Math.max(
    0,
    lines.findIndex((line) => STATES_ERROR.test(line)),
  )
  const line = lines[at] ?? ''
  const saysLittle =
    /[:：{]$|(?:failed|error|失败|错误)[.。]?$|validation errors? for \S+$/i.test(line) && !statusOf(line)
  return oneLine(saysLittle ? lines.slice(at, at + 3).join(' ') : line, 400)
}

const STATUS =
  /(?:\b(?:HTTP(?:\/[\d.]{1,3}|Error)?|status(?:[ _]?code)?|code|error|returned|responded with)|状态码|错误码|返回)[\s:：="'(]{0,4}([45]\d\d)\b(?![.,]\d| ?(?:ms|rows|bytes))|\b([45]\d\d)[ :(]{1,2}(?:Client Error|Server Error|Bad |Unauthori|Forbidden|Not Found|Gone|Too Many|Internal|Service Un|Gateway)|^([45]\d\d)(?::|$)/i

export function statusOf(gist: string): number | undefined {
  const found = STATUS.exec(gist)
  return found ? Number(found[1] ?? found[2] ?? found[3]) : undefined
}

const PARTICULARS = [
  /(?<=\b(?:request|req|trace|span|correlation|session|job|task|txn|query|ray)[ _-]?id["']?[\s:=]{1,3}["']?)[\w.:-]+/gi,
  /(?<=\b[a-z]{2,10}:\/\/)[^\s/"')]+|(?<=\/[\w.-]{1,80}\?)[^\s"')]+|(?<=\/(?:home|Users|tmp|workspaces?)\/)[\w.-]+(?=\/)/g,
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi,
  /\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d\d? )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) \d+/g,
  /\b\d{4}[-/]\d\d[-/]\d\d(?:[T ][\d:.]+(?:Z| ?[+-][\d:]+| UTC)?)?/g,
  /\[[\da-f]*:[\da-f:]+\](?::\d+)?|\b[a-z][\w-]*(?:\.[\w-]+)*:\d{2,5}\b(?<!(?:HTTP|code|status|error):\d+)|(?<=\blookup |\bhost[=:] ?'?|ENOTFOUND )[\w.-]+/gi,
  // Kubernetes makes its suffixes without vowels.
  /(?<=[a-z\d]-)(?:[b-df-hj-np-tv-z\d]{8,10}-)?[b-df-hj-np-tv-z\d]{5}(?![\w-])/g,
  /\b[A-Z][A-Z\d]{1,9}-\d+\b|\b(?:ws|req|run|job|call|toolu)[-_](?=[a-zA-Z]*\d)\w+/g,
  /\b0x[\da-f]+\b|\b[\da-f]{8,}\b|\b(?=[a-f]*\d)[\da-f]{6,7}\b|\b(?=(?:[a-z]*\d+[a-z]){2})[a-z\d]{8,}\b|(?<=[a-z_])\d{5,}/gi,
]
const NUMBER =
  /(?<!\w)\d+(?:[.,:]\d+)*(?:[hm]\d[\d.]*)*(?: ?(?:[nµum]?s|[mhd]|[kmgt]i?b|bytes?|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?)\b|%| ?(?:毫秒|秒|分钟))?/gi
const BEFORE_CODE = /(?:\b(?:error|errno|code)|错误码)[ :：=(]{0,3}$/i

/** An error with `…` for whatever differs from run to run. Status and error codes are part of the fault, and stay. */
export function withoutParticulars(gist: string): string {
  const status = String(statusOf(gist))
  return PARTICULARS.reduce((text, pattern) => text.replace(pattern, '…'), gist)
    .replace(NUMBER, (number: string, at: number, text: string) =>
      number === status || (/^\d{1,5}$/.test(number) && BEFORE_CODE.test(text.slice(Math.max(0, at - 12), at)))
        ? number
        : '…',
    )
    .replace(/ ?[([（][^()[\]（）]*[)\]）]/g, (aside) =>
      aside.includes('…') && !/['"`]|\d{3}/.test(aside) ? '' : aside,
    )
    .replace(/…(?:[\s,:.-]*…)+/g, '…')
    .replace(/^(?:…|error:|[\s:])+/i, '')
}

/** An error with `…` where it repeats the call's command or query. One word may be the name at fault, and stays. */
export function withoutEcho(result: string, sent: readonly string[]): string {
  return sent
    .map((text) => text.trim())
    .filter((text) => text.length >= 6 && text.length <= 4000 && /\s/.test(text))
    .flatMap((text) => [JSON.stringify(text).slice(1, -1), text])
    .sort((a, b) => b.length - a.length)
    .reduce((text, echo) => text.replaceAll(echo, '…'), result)
}

/** An error with `…` for each ID that the call itself gave, such as an order's or a host's. */
export function withoutGivenIds(gist: string, args: string): string {
  return gist.replace(/\b[a-z][a-z_-]{0,40}\d{3}[\w-]{0,40}/gi, (id) => (args.includes(id) ? '…' : id))
}

/** Equal for errors that differ only in case, punctuation, or the plural after a count. */
export function faultKey(general: string): string {
  return general
    .toLowerCase()
    .replace(/(… [a-z]+?)(?:ies|y|s)\b/g, '$1')
    .replace(/[^\p{L}\p{N}_]+/gu, ' ')
    .trim()
}
