import { isApiError } from './api-error.ts'
import { writesCall } from './call-signs.ts'
import { isCutJson, unfenced } from './json-text.ts'

/** What a script prints where it has no answer to print. */
const NOTHING = /^(?:\{\s*\}|""|null|undefined|None|\[object \w+\]|\(no content\))$/

/** Why the last thing that an agent said is no answer, in words that follow "it is". */
export function whyNoAnswer(text: string): string | undefined {
  if (isApiError(text)) return 'an error of the model or its client'
  if (NOTHING.test(text.trim())) return 'an empty value'
  if (writesCall(text)) return 'a tool call written as text'
  return endsInCutJson(text.trim()) ? 'JSON that is cut short' : undefined
}

/** A closed fence among prose may quote a piece of JSON. It counts only as the last thing, and where it stops inside a string. */
function endsInCutJson(text: string): boolean {
  const fences = [...text.matchAll(/^ {0,3}(?:```|~~~)(.*)/gm)]
  const last = fences.at(-1)
  const tail = last ? text.slice(last.index + last[0].length) : text
  if (fences.length % 2 && /^json\w?\s*$/i.test(last?.[1] ?? '') && !tail.trim()) return true
  if (fences.length % 2 && isCutJson((last?.[1] ?? '').replace(/^json/i, '') + tail)) return true
  const opening = fences.length % 2 || tail.trim() ? undefined : fences.at(-2)
  const fenced = opening ? text.slice(opening.index + opening[0].length, last?.index) : ''
  if (isCutJson(fenced) && fenced.replace(/\\./g, '').split('"').length % 2 === 0) return true
  const starts = [tail.search(/^[{[]/m), tail.lastIndexOf('\n{'), tail.search(/(?<=[:：] )\{\s*"/)]
  return isCutJson(unfenced(text)) || starts.some((start) => start >= 0 && isCutJson(tail.slice(start)))
}
