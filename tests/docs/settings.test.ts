import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { caseListFile } from '../../src/config/case-list.ts'
import { settingsSchemaOf } from '../../src/config/settings.ts'
import { TYPES } from '../../src/run/open-project.ts'
import { readList } from '../../src/system/files/yaml-list.ts'
import { firstCells, PAGES, ROOT, tokensOf } from './pages.ts'

const settingsSchema = settingsSchemaOf(TYPES)
const snippets = PAGES.flatMap((page) =>
  tokensOf(page).flatMap((token) => (token.type === 'code' && token.lang === 'yaml' ? [[page, token.text]] : [])),
)

/** A snippet that repeats one key lists alternatives, one on each line. */
function alternatives(text: string): string[] {
  const lines = text.split('\n')
  return new Set(lines.map((line) => line.split(':')[0])).size === 1 ? lines : [text]
}

// The other YAML files in the manual are lists.
const settings = snippets.filter(([, text]) => !/^- /m.test(text))

test.each(settings)('a replayer.yaml snippet in %s is valid', (_, text) => {
  for (const one of alternatives(text)) expect(settingsSchema.safeParse(parse(one)).error).toBeUndefined()
})

test.each(snippets.filter(([, text]) => text.startsWith('# cases/cases.yaml')))(
  'the cases.yaml snippet in %s is valid',
  (_, text) => expect(readList(caseListFile(ROOT, text, TYPES))).not.toEqual([]),
)

test('the reference lists exactly the top-level settings', () => {
  const listed = firstCells('docs/settings.md').flatMap((cell) => cell.match(/(?<=`)[a-z]\w*/g) ?? [])
  expect(new Set(listed)).toEqual(new Set(Object.keys(settingsSchema.unwrap().shape)))
})
