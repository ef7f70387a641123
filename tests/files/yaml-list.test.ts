import { expect, test } from 'vitest'
import { z } from 'zod'
import { editList, readList } from '../../src/system/files/yaml-list.ts'

const schema = z.array(z.looseObject({ id: z.string() })).default([])
const file = (text) => ({ name: 'issues.yaml', key: 'issues', schema, text })

test.for([
  ['', '- id: B\n'],
  ['# Mine', '# Mine\n- id: B\n'],
  ['[]\n', '\n- id: B\n'],
  ['issues:\n', 'issues:\n  - id: B\n'],
  ['issues: [] # none\n', 'issues:  # none\n  - id: B\n'],
  [
    'issues:\r\n    - id: A  # old\r\n\r\nowner: 007\r\n',
    'issues:\r\n    - id: A  # old\r\n    - id: B\r\n\r\nowner: 007\r\n',
  ],
  ['---\n- id: A\n  note: |\n    text\n...\n', '---\n- id: A\n  note: |\n    text\n- id: B\n...\n'],
  ['{"issues": [{"id": "A"}]}', '{"issues": [{"id": "A"}, {"id":"B"}]}'],
  ['{"issues": []}', '{"issues": [{"id":"B"}]}'],
])('an entry is added to %j', ([before, after]) => {
  expect(editList(file(before), (entries) => entries.push({ id: 'B' }))).toBe(after)
})

test.for([
  ['- id: A\n  in: [X] # c\n', '- id: A\n  in: [X, "007"] # c\n'],
  ['- id: A\n  in:\n  - X # c\n  z: 1\n', '- id: A\n  in:\n  - X # c\n  - "007"\n  z: 1\n'],
  ['- id: A\n  in: # c\n', '- id: A\n  in: ["007"] # c\n'],
  ['- id: A\n  z: >\n    text\n\n# c\n- id: Z', '- id: A\n  z: >\n    text\n  in: ["007"]\n\n# c\n- id: Z'],
  ['- {id: A}', '- {id: A, "in": ["007"]}'],
])('a field grows in %j', ([before, after]) => {
  const edited = editList(file(before), ([entry]) => {
    entry.in = [...(entry.in ?? []), '007']
  })
  expect(edited).toBe(after)
  expect(readList(file(edited))[0].in).toContain('007')
})

test('an edit that would change another entry through an alias is refused', () => {
  const text = '- id: A\n  in: &all [X]\n- id: B\n  in: *all\n'
  expect(() => editList(file(text), ([entry]) => entry.in.push('Y'))).toThrow(/it is untouched/)
})
