// How well title similarity finds duplicates. Each row is {a, b, duplicate}, with an optional `kind`.
// Usage: npm run build && node bench/dedup.mjs PAIRS.jsonl
import fs from 'node:fs'
import { SIMILAR, similarity } from '../build/src/triage/registry/similar.js'

const [file] = process.argv.slice(2)
if (!file) {
  console.error('Usage: node bench/dedup.mjs PAIRS.jsonl')
  process.exit(2)
}
const pairs = fs
  .readFileSync(file, 'utf8')
  .split('\n')
  .filter((line) => line.trim())
  .map((line) => JSON.parse(line))
  .map(({ a, b, duplicate, kind }) => ({ duplicate, kind: kind ?? String(duplicate), score: similarity(a, b) }))
const kinds = [...new Set(pairs.map(({ kind }) => kind))]
const duplicates = pairs.filter(({ duplicate }) => duplicate)

function linkedAt(threshold) {
  const linked = pairs.filter(({ score }) => score >= threshold)
  const right = linked.filter(({ duplicate }) => duplicate).length
  const count = (rows, kind) => rows.filter((row) => row.kind === kind).length
  return {
    threshold: threshold === SIMILAR ? `${threshold} (used)` : String(threshold),
    precision: (right / linked.length).toFixed(2),
    recall: (right / duplicates.length).toFixed(2),
    ...Object.fromEntries(kinds.map((kind) => [kind, `${count(linked, kind)}/${count(pairs, kind)}`])),
  }
}

console.table([...new Set([0.2, 0.3, 0.4, 0.5, 0.6, SIMILAR])].sort().map(linkedAt))
