import { asShown } from '../system/text/fold.ts'
import { answerText, flatten, type Json, type Round } from '../transcript/transcript.ts'

/** JSON that an answer gives. `value` is undefined where it is damaged. */
export interface AnswerJson {
  value: Json | undefined
  /** The text that it was read from. */
  raw?: string
}

/** An object or array. Integers too long for a double, such as TiDB's timestamps, become strings and keep their digits. */
export function parseJson(text: string): Json | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined
  try {
    const value: Json = JSON.parse(text)
    if (!/\d{16}/.test(text)) return value
    const quoteLong = (token: string): string => (/^-?\d{16,}$/.test(token) ? `"${token}"` : token)
    return JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][\d.eE+-]*/g, quoteLong))
  } catch {
    return undefined
  }
}

function fencedJson(text: string): AnswerJson[] {
  const found: AnswerJson[] = []
  let open: { fence: string; language: string; start: number } | undefined
  const close = (language: string, raw: string): void => {
    const value = parseJson(raw)
    if (value !== undefined || language === 'json') found.push({ value, raw })
  }
  // Models also open a fence after their prose, and close one on the JSON's last line.
  for (const match of text.matchAll(/(`{3,}|~{3,})([a-z]\w*)?/gi)) {
    const [all, fence = '', language = ''] = match
    const start = match.index + all.length
    if (!open) {
      const startsLine = /(?:^|\n) *$/.test(text.slice(Math.max(0, match.index - 9), match.index))
      if (fence.startsWith('`') || startsLine) open = { fence, language: language.toLowerCase(), start }
    } else if (
      fence.startsWith(open.fence) &&
      !language &&
      /^(?:[ \t\r]*$|[ \t\r]*\n|[ .])/.test(text.slice(start, start + 9))
    ) {
      close(open.language, text.slice(open.start, match.index))
      open = undefined
    }
  }
  if (open) close(open.language, text.slice(open.start))
  return found
}

function read({ answer }: Round): AnswerJson[] {
  if (!answer) return []
  if (answer.data !== undefined) return [{ value: answer.data }]
  // `jq -C` colours the JSON that it prints.
  const raw = (answer.text.includes('\x1b') ? asShown(answer.text) : answer.text).trim()
  const value = parseJson(raw)
  if (value !== undefined) return [{ value, raw }]
  const fenced = fencedJson(raw)
  return fenced.length === 0 && /^(?:\[\s*)?\{\s*"/.test(raw) ? [{ value, raw }] : fenced
}

const cache = new WeakMap<Round, AnswerJson[]>()

/** A closing tool's arguments, else the bare answer, else its fenced blocks in order. */
export function jsonOf(round: Round): AnswerJson[] {
  const found = cache.get(round) ?? read(round)
  cache.set(round, found)
  return found
}

/** A round's answer, and the texts of its JSON where escapes disguise them, as Python's `json.dumps` does to all Chinese. */
export function answerTexts(round: Round): string[] {
  const text = answerText(round)
  if (!/\\["/nrtu\\]/.test(text)) return [text]
  return [text, ...jsonOf(round).flatMap(({ raw, value }) => (value && raw?.includes('\\') ? flatten(value) : []))]
}

/** Follows a JSON Pointer (RFC 6901) as far as it leads. */
export function follow(root: Json, pointer: string): { found: boolean; pointer: string; value: Json } {
  let value = root
  let reached = ''
  for (const token of pointer.split('/').slice(1)) {
    const key = token.replaceAll('~1', '/').replaceAll('~0', '~')
    let next: Json | undefined
    if (Array.isArray(value)) next = /^(?:0|[1-9]\d*)$/.test(key) ? value[Number(key)] : undefined
    else if (value !== null && typeof value === 'object' && Object.hasOwn(value, key)) next = value[key]
    if (next === undefined) return { found: false, pointer: reached, value }
    value = next
    reached += `/${token}`
  }
  return { found: true, pointer, value }
}
