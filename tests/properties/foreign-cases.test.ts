import path from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { caseIdProblem } from '../../src/config/cases.ts'
import { findCases } from '../../src/foreign/find-cases.ts'
import { rubricOf } from '../../src/foreign/rubric-text.ts'
import { parseRubric } from '../../src/rubric/rubric.ts'
import { put, temporaryFolder } from '../support/project.ts'
import { runs } from './runs.ts'

const MARKUP = ['\n', '\n\n', '\r', '- [ ] ', '[x] ', '    ', '> ', '## Rubric\n', '# ', '---', '\\', '/', '.', '*']
const SPANS = ['`', '｀', '```', '<!--', '-->', '<pre>', '`says: a`', '`never sayz: ', 'says: ', '`known: ISS-1`']
const WORDS = ['hint: ', 'known: ISS-1', 'TODO ', 'rubric', 'Root cause', '磁盘', '\0', '\u001b[1m', '\u2028', 'A', 'a']
const piece = fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...MARKUP, ...SPANS, ...WORDS) }, fc.string())
const text = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(''))
const sentence = fc.tuple(text, text).map((ends) => ends.join('word'))
const same = (value) => value

const FILES = ['s/evals/evals.json', 'h/test_case.yaml', 'p/case.yaml', 'p/prompt.md', 'p/graders/a.md']

test('foreign prose is one prose item each, in a case with a valid ID of its own', () => {
  const root = temporaryFolder()
  fc.assert(
    fc.property(fc.array(sentence, { minLength: 1, maxLength: 3 }), text, text, (sentences, name, about) => {
      const extra = { description: about, [`x${about}`]: 1 }
      const one = { name, prompt: 'Why?', expectations: sentences, ...extra }
      const graders = sentences.map((criteria) => ({ type: 'llm', name, criteria }))
      put(root, {
        [FILES[0]]: { skill_name: name, evals: [one, one] },
        [FILES[1]]: { user_prompt: 'Why?', expected_output: sentences, ...extra },
        [FILES[2]]: { name, execution: { prompt: 'Why?' }, graders, ...extra },
      })
      const { cases, faults } = findCases(root, same)
      expect(faults).toEqual([])
      expect(new Set(cases.map(({ id }) => id.toLowerCase())).size).toBe(4)
      for (const found of cases) {
        expect(caseIdProblem(found.id)).toBeUndefined()
        const { items, rootCause } = parseRubric(rubricOf(found, found.losses, same).markdown)
        // The unknown key keeps the case red.
        expect([items.pop().draft, items.length, rootCause]).toEqual([true, sentences.length, undefined])
        for (const { text, checks, known, hint, problem } of items) {
          expect([checks, known, hint, problem]).toEqual([[], undefined, undefined, undefined])
          expect(text).toMatch(/ord/)
        }
      }
    }),
    runs(60),
  )
})

test('whatever a file holds, it gives cases or is named as a fault', () => {
  const keys = 'evals prompt files expectations user_prompt expected_output graders type pattern tool context'
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, fc.constantFrom('regex', 'llm', 'tool_used', 0, null, true)),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom(...keys.split(' ')), tie('value'), { maxKeys: 5 }),
    ),
  }))
  const json = value.map((one) => JSON.stringify(one))
  const content = fc.oneof(
    text,
    json,
    fc.tuple(json, text).map(([header, body]) => `---\n${header}\n---\n${body}`),
  )
  const root = temporaryFolder()
  const whole = [[{ prompt: 'Why?' }], { user_prompt: 'Why?' }, { name: 'p' }, 'Why?', '---\ntype: llm\n---\nFine']
  fc.assert(
    fc.property(fc.constantFrom(...FILES), content, (name, written) => {
      put(root, { ...Object.fromEntries(FILES.map((file, at) => [file, whole[at]])), [name]: written })
      const folder = path.join(root, name[0])
      const { cases, faults } = findCases(folder, same)
      expect(cases.length + faults.length).toBeGreaterThan(0)
      for (const fault of faults) expect(fault).toContain(folder)
      for (const found of cases)
        for (const item of parseRubric(rubricOf(found, found.losses, same).markdown).items)
          expect(item.draft || !item.problem).toBe(true)
    }),
    runs(100),
  )
})
