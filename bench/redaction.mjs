// What redaction leaks, what it wrongly removes, and its speed. Build first.
//   node bench/redaction.mjs [FOLDER] [--with path/to/another/redact.js] [--list]
// FOLDER holds real text: JSON and JSONL files, whose strings are taken, at any depth. --list prints each removal, to be read.
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { faultsOf, readProbes } from '../tests/support/secret-probes.mjs'
import { printRow, startTable, whole } from './support/markdown.mjs'

const MARK = '[REDACTED]'
const ROUNDS = 5
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { with: { type: 'string' }, list: { type: 'boolean' } },
})
const { createRedactor } = await import(
  values.with ? pathToFileURL(values.with) : '../build/src/system/redact/redact.js'
)
const redact = createRedactor({ secrets: [] })
const SAMPLES = new URL('../tests/samples/secrets/', import.meta.url)
const sets = fs.readdirSync(SAMPLES).map((name) => ({ name, probes: readProbes(new URL(name, SAMPLES)) }))
const share = (part, all) => `${whole(part)} of ${whole(all)} (${((100 * part) / all).toFixed(1)}%)`

function printFaults(name, results) {
  const count = (key) => results.reduce((sum, result) => sum + result[key].length, 0)
  printRow([name, share(count('leaked'), count('secrets')), share(count('lost'), count('evidence'))])
}

function stringsOf(value) {
  if (typeof value === 'string') return [value]
  return value && typeof value === 'object' ? Object.values(value).flatMap(stringsOf) : []
}

function textsOf(file) {
  const text = fs.readFileSync(file, 'utf8')
  const documents = file.endsWith('.jsonl') ? text.split('\n').filter((line) => line.startsWith('{')) : [text]
  return documents.flatMap((document) => stringsOf(JSON.parse(document)))
}

/** Each stretch that became a mark, with what came before it. */
function removals(text) {
  const [head, ...pieces] = redact(text).split(MARK)
  let at = head.length
  return pieces.flatMap((piece, i) => {
    const end = i === pieces.length - 1 ? text.length - piece.length : text.indexOf(piece, at + 1)
    const removal = { before: text.slice(Math.max(0, at - 50), at), removed: text.slice(at, end) }
    at = end + piece.length
    return removal.removed === MARK ? [] : removal
  })
}

/** Each labelled text goes between two lines of a real one, a different one each time. */
function planted(probes, texts) {
  const hosts = texts.filter((text) => text.split('\n', 6).length > 5)
  return probes.map((probe, i) => {
    const lines = hosts[(i * 7919) % hosts.length].split('\n')
    const at = 1 + ((i * 104_729) % (lines.length - 1))
    const [above, below] = [lines.slice(Math.max(0, at - 200), at), lines.slice(at, at + 200)]
    const around = [...above, probe.around, ...below].join('\n')
    return { ...probe, ...faultsOf({ ...probe, around }, redact([...above, probe.text, ...below].join('\n'))) }
  })
}

function megabytesPerSecond(texts) {
  const bytes = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0)
  const times = Array.from({ length: ROUNDS }, () => {
    const start = process.cpuUsage()
    for (const text of texts) redact(text)
    const { user, system } = process.cpuUsage(start)
    return user + system
  })
  return (bytes / times.sort((a, b) => a - b)[ROUNDS >> 1]).toFixed(1)
}

const COLUMNS = ['Set', 'Secrets leaked', 'Evidence lost']
startTable('Labelled texts', 'A secret leaks if six of its characters in a row are left.', COLUMNS)
for (const { name, probes } of sets)
  printFaults(
    name,
    probes.map((probe) => ({ ...probe, ...faultsOf(probe, redact(probe.text)) })),
  )

const LOGS = {
  'Plain log': (i) => `2026-01-05T10:00:${i % 60}.123Z INFO [orders] GET /api/orders/${i} 200 in ${i % 97} ms\n`,
  'JSON log': (i) => `{"level":"info","msg":"served","path":"/api/orders/${i}","status":200,"ms":${i % 97}}\n`,
  'Log with a secret on one line in 100': (i) =>
    i % 100 ? `INFO [orders] GET /api/orders/${i} 200\n` : `DEBUG connecting with password=w1nter${i}\n`,
}
startTable('Speed', `Median of ${ROUNDS} rounds, by processor time. Generated logs have 100,000 lines.`, [
  'Text',
  'MB/s',
])
for (const [name, line] of Object.entries(LOGS))
  printRow([name, megabytesPerSecond([Array.from({ length: 100_000 }, (_, i) => line(i)).join('')])])

const [folder] = positionals
if (folder) {
  const files = fs.readdirSync(folder, { recursive: true }).filter((name) => /\.jsonl?$/.test(name))
  const texts = files.sort().flatMap((name) => textsOf(path.join(folder, name)))
  printRow([`The texts in ${path.basename(folder)}`, megabytesPerSecond(texts)])
  startTable('Planted in real text', 'The labelled texts, each among up to 400 real lines.', COLUMNS)
  for (const { name, probes } of sets) printFaults(name, planted(probes, texts))

  const all = texts.flatMap(removals)
  const megabytes = (texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0) / 1e6).toFixed(1)
  console.log(`\n${whole(all.length)} removals from ${whole(texts.length)} real texts, ${megabytes} MB.`)
  const byValue = new Map()
  for (const one of all) byValue.set(one.removed, [...(byValue.get(one.removed) ?? []), one])
  for (const [removed, same] of values.list ? byValue : [])
    console.log(`${same.length}× ${JSON.stringify(`${same[0].before}«${removed.slice(0, 100)}»`)}`)
}
