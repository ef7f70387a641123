import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { z } from 'zod'
import { editFile } from '../../src/system/files/edit.ts'
import { readBytes } from '../../src/system/files/read.ts'
import { editList } from '../../src/system/files/yaml-list.ts'
import { put, temporaryFolder } from '../support/project.ts'

const schema = z.array(z.looseObject({ id: z.string() })).default([])
const FIELDS = [
  ['owner: 007'],
  ["title: '下载 # 按钮'   # seen twice"],
  ['note: |', '  one', '', '  # not a comment'],
  ['kept: |+', '  text', ''],
  ['folded: >-', '    deep', '    text  '],
  ['wrapped: plain text', '  on two lines'],
  ['affects:', '- skill: a', '  file: b # c'],
  ['nested:', '  empty:'],
  ['blank: # nothing'],
  ['# a remark', ''],
]
const LISTS = [
  [],
  ['in: [X]'],
  ['in: [ ]  # none'],
  ['in: [ "X" , Y, ]'],
  ['in: [', '    X, # first', '    Y # second', '  ]'],
  ['in:', '- X # c'],
  ['in:', '    # why', '    - X', '', '    -   Y'],
  ['in:'],
  ['in:   # later'],
]
const STATUSES = [[], ['status: STATE'], ['status:   STATE  # c'], ['status:', '  STATE'], ['status:']]
const FLOW = ['{id: ID}', '{ id: ID, in: [X], status: STATE, }', '{"id": "ID", "in": []}', '{id: ID, status: , in: }']

const blockEntry = fc
  .tuple(fc.subarray(FIELDS), fc.constantFrom(...LISTS), fc.constantFrom(...STATUSES))
  .chain(([fields, list, status]) => fc.shuffledSubarray([...fields, list, status], { minLength: fields.length + 2 }))
  .map((fields) => ['id: ID', ...fields.flat()])

const layout = fc
  .record({
    entries: fc.array(fc.oneof(blockEntry, blockEntry, fc.constantFrom(...FLOW.map((flow) => [flow]))), {
      maxLength: 3,
    }),
    flow: fc.option(fc.array(fc.constantFrom(...FLOW), { maxLength: 2 }), { freq: 2 }),
    head: fc.constantFrom([], ['# Mine', ''], ['---'], ['%YAML 1.2', '--- # start']),
    key: fc.constantFrom([], ['issues:'], ['version: 1', 'issues:   # all']),
    margin: fc.constantFrom('', '', '    '),
    indent: fc.constantFrom('', '  ', '    '),
    dash: fc.constantFrom('- ', '-   ', '-\n'),
    keyAfter: fc.boolean(),
    tail: fc.constantFrom([], ['', '# The end'], ['      # deep'], ['...']),
    end: fc.constantFrom('', '\n', '\n\n'),
    eol: fc.constantFrom('\n', '\r\n'),
    bom: fc.constantFrom('', '\ufeff'),
  })
  .map(({ entries, flow, head, key, margin, indent, dash, keyAfter, tail, end, eol, bom }) => {
    const [first, rest] = dash === '-\n' ? [['-'], '  '] : [[], ' '.repeat(dash.length)]
    const block = entries.flatMap((lines) => [
      ...first,
      ...lines.map((line, index) => (index || first.length ? rest : dash) + line),
    ])
    const list = (flow ? [` [${flow.join(', ')}]`] : block).map((line) => indent + line)
    const body = [...key, ...list, ...(key.length && keyAfter ? ['team: 010'] : [])]
    let count = 0
    const text = [...head, ...body.map((line) => (line.trim() ? margin + line : '')), ...tail].join('\n') + end
    return bom + text.replaceAll('ID', () => `E${count++}`).replaceAll('\n', eol)
  })

const word = fc.oneof(
  fc.constantFrom('007', 'no', 'null', '1e3', 'a: b', 'a, b]', '# c', '- x', '*a', '诊断', 'x\ny', ' x\n  y', '"', ''),
  fc.string(),
)
const edit = fc.record({ kind: fc.constantFrom('add', 'grow', 'status', 'field'), at: fc.nat(), word })

function apply(entries, { kind, at, word }, name) {
  const entry = entries[at % entries.length]
  if (kind === 'add' || !entry) entries.push({ id: name, text: `${word}.`, in: [word] })
  else if (kind === 'grow') entry.in = [...(entry.in ?? []), word]
  else if (kind === 'status') entry.status = 'STATE2'
  else entry[name] = word
}

/** What of `before` is missing from `after`, where the rest stands in order. */
function lost(before, after) {
  let at = 0
  for (const character of after) if (before.startsWith(character, at)) at += character.length
  return before.slice(at)
}

const meaning = (text) => {
  const tidy = (_, value) => (typeof value === 'string' ? value.trimEnd() : (value ?? undefined))
  const value = JSON.parse(JSON.stringify(parse(text.replace('\ufeff', '')), tidy) ?? '[]')
  return Array.isArray(value) ? { issues: value } : { issues: [], ...value }
}

test('any sequence of edits means what was asked, and keeps all other bytes', { timeout: 120_000 }, async () => {
  const root = temporaryFolder()
  const batches = fc.array(fc.array(edit, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 })
  const property = fc.asyncProperty(layout, batches, async (original, steps) => {
    put(root, { 'issues.yaml': original })
    const wanted = meaning(original)
    let before = original
    for (const [step, edits] of steps.entries()) {
      const change = (entries) => {
        for (const [index, one] of edits.entries()) apply(entries, one, `n${step}${index}`)
      }
      await editFile(root, `${root}/issues.yaml`, (text) =>
        editList({ name: 'issues.yaml', key: 'issues', schema, text }, change),
      )
      change(wanted.issues)
      const after = readBytes(`${root}/issues.yaml`).toString()
      expect(meaning(after)).toEqual(meaning(JSON.stringify(wanted)))
      // An empty pair of brackets gives way to the first entry.
      expect(lost(before.replace(/(?<!in"?: )\[\]/, ''), after)).toBe('')
      for (const comment of before.match(/# [a-zA-Z ]+$/gm) ?? []) expect(after).toContain(comment)
      if (original.includes('\r\n')) expect(after).not.toMatch(/(?<!\r)\n/)
      before = after
    }
  })
  await fc.assert(property, { seed: 7, numRuns: 150 })
})
