import fs from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ReplayerError } from '../../src/system/errors.ts'
import { loadImporter } from '../../src/transcript/import.ts'
import { transcriptSchema } from '../../src/transcript/schema.ts'
import { answerText, breaksOff } from '../../src/transcript/transcript.ts'
import { runs } from './runs.ts'

const importTranscript = await loadImporter()

const FOLDER = new URL('../samples/transcripts/', import.meta.url)
const NAMES = fs.readdirSync(FOLDER).filter((name) => /\.jsonl?$/.test(name))
// A session can show that a remark was no answer only by its stop reason, which the sample leaves out.
const sample = (name) =>
  fs
    .readFileSync(new URL(name, FOLDER), 'utf8')
    .replace(/(?<="Let me look\."\}\])(?=\}, "uuid")/, ', "stop_reason": "tool_use"')

function load(text, plainFallback = false) {
  try {
    return importTranscript(text, { name: 'run.json', plainFallback })
  } catch (error) {
    if (error instanceof ReplayerError) return undefined
    throw error
  }
}

function isJson(text) {
  try {
    return JSON.parse(text) !== undefined
  } catch {
    return false
  }
}

test.each(NAMES)('%s, cut anywhere, has no answer that the agent had not finished', (name) => {
  const text = sample(name)
  const finished = load(text).transcript.rounds.map(answerText)
  const wrong = []
  // A long sample is cut at every character only by the fuzz script.
  const step = Math.ceil(text.length / runs(2000).numRuns) ** 2
  for (let length = 0; length < text.length; length++) {
    if (length % step) continue
    const cut = text.slice(0, length)
    const imported = load(cut, true)
    // A command may answer with one whole JSON value of its own.
    if (!imported || breaksOff(imported.transcript) || (imported.format === 'text' && isJson(cut))) continue
    const { rounds } = imported.transcript
    if (answerText(rounds.at(-1)) !== finished[rounds.length - 1]) wrong.push(length)
  }
  expect(wrong).toEqual([])
})

function places(value) {
  if (value === null || typeof value !== 'object') return []
  return Object.keys(value).flatMap((key) => [[value, key], ...places(value[key])])
}

const odd = fc.oneof(
  fc.constantFrom(null, '', 0, -1, 1e99, true, 'constructor', '__proto__', 'user', 'assistant', '{', '[]', '[null]'),
  fc.jsonValue({ maxDepth: 2 }),
)
const mutation = fc.record({ kind: fc.constantFrom('set', 'drop', 'copy', 'wrap'), at: fc.nat(), from: fc.nat(), odd })

function expectRefusedOrValid(text) {
  const transcript = load(text)?.transcript
  expect(transcript && transcriptSchema.safeParse(transcript).error).toBeUndefined()
}

test('a sample with changed fields is refused, or gives a transcript that can be stored', () => {
  const mutations = fc.array(mutation, { minLength: 1, maxLength: 4 })
  const property = fc.property(fc.constantFrom(...NAMES), mutations, (name, changes) => {
    const text = sample(name)
    const rows = (name.endsWith('l') ? text.trim().split('\n') : [text]).map((row) => JSON.parse(row))
    for (const { kind, at, from, odd } of changes) {
      const all = places(rows)
      if (!all.length) break
      const [parent, key] = all[at % all.length]
      const [other, otherKey] = all[from % all.length]
      if (kind !== 'drop') parent[key] = structuredClone({ set: odd, copy: other[otherKey], wrap: [parent[key]] }[kind])
      else if (Array.isArray(parent)) parent.splice(Number(key), 1)
      else delete parent[key]
    }
    expectRefusedOrValid(rows.map((row) => JSON.stringify(row)).join('\n'))
  })
  fc.assert(property, runs(300))
})

test('a sample with changed characters is refused, or gives a transcript that can be stored', () => {
  const property = fc.property(
    fc.constantFrom(...NAMES),
    fc.nat(),
    fc.nat(40),
    fc.string(),
    (name, place, lost, put) => {
      const text = sample(name)
      const at = place % text.length
      expectRefusedOrValid(text.slice(0, at) + put + text.slice(at + lost))
    },
  )
  fc.assert(property, runs(150))
})
