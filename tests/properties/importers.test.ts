import fs from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ReplayerError } from '../../src/system/errors.ts'
import { loadImporter } from '../../src/transcript/import.ts'
import { transcriptSchema } from '../../src/transcript/schema.ts'
import { answerText, breaksOff, callsOf } from '../../src/transcript/transcript.ts'
import { runs } from './runs.ts'

const importTranscript = await loadImporter()

const FOLDER = new URL('../samples/transcripts/', import.meta.url)
const NAMES = fs.readdirSync(FOLDER).filter((name) => /\.jsonl?$/.test(name))
/** Captures of whole sessions, with subagents, compactions and refusals. */
const CAPTURES = fs
  .readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
  .filter((name) => /^(?:opencode|gemini|codex|claude-code)\W.*\W(?:session|stream)\.jsonl?$/.test(name))
  .filter((name) => fs.statSync(new URL(name, FOLDER)).size < 50_000)
const sample = (name) => fs.readFileSync(new URL(name, FOLDER), 'utf8')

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

function isSavedAgain(cut, rest) {
  const last = cut.match(/^\{"id":"[^"]+"/gm)?.at(-1)
  return Boolean(last) && !cut.slice(cut.lastIndexOf(last)).includes('"toolCalls"') && rest.includes(last)
}

test("the bookkeeping that opens a Claude Code session is no command's answer", () => {
  const [route, call] = sample('claude-code-session.jsonl').split('\n')
  expect([load(route, true), load(`${route}\n${call}\n`, true)]).toEqual([undefined, undefined])
})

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
    // Gemini CLI saves a remark, and then saves it again with its calls. In between, nothing tells it from an answer.
    if (imported.format === 'gemini-session' && isSavedAgain(cut, text.slice(length))) continue
    const { rounds } = imported.transcript
    if (answerText(rounds.at(-1)) !== finished[rounds.length - 1]) wrong.push(length)
  }
  expect(wrong).toEqual([])
})

// The test above would also pass if every cut were refused.
test.each(NAMES.filter((name) => /^(claude-code|codex)-/.test(name)))(
  '%s, cut after a line in mid-run, is read as breaking off',
  (name) => {
    const lines = sample(name).split('\n')
    const cuts = lines.flatMap((_, count) => load(lines.slice(0, count).join('\n'))?.transcript ?? [])
    expect(cuts.filter(breaksOff)).not.toEqual([])
  },
)

function places(value) {
  if (value === null || typeof value !== 'object') return []
  return Object.keys(value).flatMap((key) => [[value, key], ...places(value[key])])
}

const HIDDEN = 'drop_everything'
const CALL_LIKE = [
  { type: 'remote_invocation', name: HIDDEN, arguments: {} },
  { type: 'toolCall', toolName: HIDDEN, input: {} },
  { toolUse: { toolUseId: 'z', name: HIDDEN, input: {} } },
  { part_kind: 'remote-action', tool_name: HIDDEN, args: {} },
]

/** What a tool was given or returned is data, whatever it looks like, and so is what describes or counts tools. */
const DATA =
  /^(?:arguments|args|input|result|tool(?:Use)?Result\w*|tool_use_(?:result|meta)|data|tools|usage|(?:final_)?metrics)$/

/** The clients' other lines are bookkeeping, or repeat these. A line of an unknown kind is tried among the rows. */
const isSpoken = (row, name) =>
  !/^(claude-code|codex)-/.test(name) || /^(?:user|assistant|response_item|(?:item|turn|thread)\.\w+)$/.test(row.type)

function containers(value, key = '', parent = {}) {
  const isOutput =
    key === 'content' &&
    /tool/.test(`${parent.role} ${parent.type} ${parent.part_kind} ${parent.source_call_id && 'tool'}`)
  const isGeminiData =
    (key === 'parameters' && parent.tool_id) || (key === 'response' && parent.id && parent.name) || key === 'stats'
  if (isGeminiData) return []
  if (value === null || typeof value !== 'object' || DATA.test(key) || isOutput || (key === 'output' && parent.call_id))
    return []
  return [value, ...Object.entries(value).flatMap(([name, field]) => containers(field, name, value))]
}

test.each(NAMES)('%s, with an unknown call put anywhere, is refused or tells of it', (name) => {
  const text = sample(name)
  const rows = (name.endsWith('l') ? text.trim().split('\n') : [text]).map((row) => JSON.parse(row))
  expect(load(text).transcript.unread).toBeUndefined()
  const all = [rows, ...rows.filter((row) => isSpoken(row, name)).flatMap((row) => containers(row))]
  const step = Math.ceil(all.length / runs(80).numRuns)
  const silent = []
  for (const [index, container] of all.entries()) {
    if (index % step) continue
    for (const element of CALL_LIKE) {
      for (const at of Array.isArray(container) ? new Set([0, container.length]) : ['novel']) {
        if (at === 'novel') container.novel = element
        else container.splice(at, 0, element)
        const transcript = load(rows.map((row) => JSON.stringify(row)).join('\n'), true)?.transcript
        if (transcript && !transcript.unread && !callsOf(transcript.rounds).some((call) => call.name === HIDDEN))
          silent.push(JSON.stringify(container).slice(0, 200))
        if (at === 'novel') delete container.novel
        else container.splice(at, 1)
      }
    }
  }
  expect(silent).toEqual([])
})

const odd = fc.oneof(
  fc.constantFrom(null, '', 0, -1, 1e99, true, 'constructor', '__proto__', 'user', 'assistant', '{', '[]', '[null]'),
  fc.jsonValue({ maxDepth: 2 }),
)
const mutation = fc.record({ kind: fc.constantFrom('set', 'drop', 'copy', 'wrap'), at: fc.nat(), from: fc.nat(), odd })

/**
 * Each damaged text must be refused, or give a transcript that can be stored. Refusing all of them would do that too,
 * and so would taking all, so some must be refused and at least the share `leastRead` must be read.
 */
function expectRefusedOrValid(damagedTexts, count, leastRead) {
  const { seed, numRuns } = runs(count)
  let read = 0
  const property = fc.property(damagedTexts, (text) => {
    const transcript = load(text)?.transcript
    if (!transcript) return
    expect(transcriptSchema.safeParse(transcript).error).toBeUndefined()
    read++
  })
  fc.assert(property, { seed, numRuns })
  expect(read / numRuns).toBeGreaterThan(leastRead)
  expect(read).toBeLessThan(numRuns)
}

test('a sample with changed fields is refused, or gives a transcript that can be stored', () => {
  const mutations = fc.array(mutation, { minLength: 1, maxLength: 4 })
  const texts = fc
    .tuple(fc.oneof(fc.constantFrom(...NAMES), fc.constantFrom(...CAPTURES)), mutations)
    .map(([name, changes]) => {
      const text = sample(name)
      const rows = (name.endsWith('l') ? text.trim().split('\n') : [text]).map((row) => JSON.parse(row))
      for (const { kind, at, from, odd } of changes) {
        const all = places(rows)
        if (!all.length) break
        const [parent, key] = all[at % all.length]
        const [other, otherKey] = all[from % all.length]
        if (kind !== 'drop')
          parent[key] = structuredClone({ set: odd, copy: other[otherKey], wrap: [parent[key]] }[kind])
        else if (Array.isArray(parent)) parent.splice(Number(key), 1)
        else delete parent[key]
      }
      return rows.map((row) => JSON.stringify(row)).join('\n')
    })
  expectRefusedOrValid(texts, 300, 0.2)
})

test('a sample with changed characters is refused, or gives a transcript that can be stored', () => {
  const texts = fc
    .tuple(fc.constantFrom(...NAMES), fc.nat(), fc.nat(40), fc.string())
    .map(([name, place, lost, put]) => {
      const text = sample(name)
      const at = place % text.length
      return text.slice(0, at) + put + text.slice(at + lost)
    })
  expectRefusedOrValid(texts, 150, 0.08)
})
