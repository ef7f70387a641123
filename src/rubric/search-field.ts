import { oneLine } from '../system/text/shorten.ts'
import { answerText, flatten, type Json, type Round } from '../transcript/transcript.ts'
import { type AnswerJson, follow, jsonOf } from './answer-json.ts'
import type { CheckOf } from './check.ts'
import { fieldEquals } from './field-value.ts'
import type { Search } from './search.ts'

function show(pointer: string, value: Json): string {
  return oneLine(`${pointer && `${pointer} = `}${JSON.stringify(value)}`)
}

/** The field as the answer wrote it, or failing that the start of the JSON. */
function quoteOf({ raw }: AnswerJson, pointer: string, value: Json): string {
  const key = pointer.slice(pointer.lastIndexOf('/') + 1)
  const written = JSON.stringify(value)
  const candidates = [`"${key}": ${written}`, `"${key}":${written}`, written, `"${key}"`]
  const quote = raw === undefined ? flatten(value) : (candidates.find((text) => raw.includes(text)) ?? raw)
  return quote
    .trim()
    .slice(0, 200)
    .replace(/[\ud800-\udbff]$/, '')
}

export function searchField(check: CheckOf<'field'>, rounds: readonly Round[]): Search {
  const all = rounds.flatMap(jsonOf)
  for (const json of check.never ? all : all.slice(-1)) {
    if (json.value === undefined) continue
    const { found, pointer, value } = follow(json.value, check.pointer)
    if (found && (!check.value || fieldEquals(value, check.value))) {
      return { state: 'found', shown: () => show(pointer, value), quote: quoteOf(json, pointer, value) }
    }
  }
  const latest = all.at(-1)
  if (latest?.value === undefined) {
    const said = oneLine(latest?.raw ?? rounds.map(answerText).findLast(Boolean) ?? '', 140)
    return {
      state: 'unreadable',
      shown: `${latest ? "the answer's JSON is damaged" : 'the answer is not JSON'}: ${said}`,
    }
  }
  const { found, pointer, value } = follow(latest.value, check.pointer)
  return { state: 'absent', closest: () => `${found ? '' : 'no such field in '}${show(pointer, value)}` }
}
