import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { FileAccess } from '../../src/agents/tools/file-access.ts'
import { readTools } from '../../src/agents/tools/read-tools.ts'
import { writeTools } from '../../src/agents/tools/write-tools.ts'
import { put, temporaryFolder } from '../support/project.ts'

function setUp() {
  const base = temporaryFolder()
  const at = (name) => path.join(base, name)
  put(base, { 'app/src/a.ts': 'one\r\nneedle\r\n', 'delivery/b.yml': 'needle', 'outside.txt': 'needle' })
  for (const name of ['.env', '.git/config', 'deploy/tls.key', 'cases/A/expected.md'])
    put(base, { [`app/${name}`]: 'needle' })
  for (const [link, target] of Object.entries({ up: '..', innocent: '.env', dangling: '../new.txt' }))
    fs.symlinkSync(target, at(`app/${link}`))
  const access = new FileAccess([at('app'), at('delivery')], [at('app/cases')])
  const tools = [...readTools(access, (text) => text), ...writeTools((given) => access.locate(given), 'here')]
  const use = (name, input) => tools.find((tool) => tool.name === name).run(input, new AbortController().signal)
  return { at, use }
}

test('searches and listings cover every checkout, and leave out what is hidden or outside', async () => {
  const { use } = setUp()
  expect(await use('grep', { pattern: '^needle' })).toBe('src/a.ts:2: needle\ndelivery/b.yml:1: needle')
  expect(await use('glob', { pattern: '*.yml' })).toBe('delivery/b.yml')
  expect(await use('ls', {})).toBe('deploy/\nsrc/\ndelivery/')
  expect(await use('read_file', { path: 'src/a.ts', offset: 2 })).toBe('2: needle\n(The file has 2 lines.)')
})

test.for([
  '../outside.txt',
  'up/outside.txt',
  'delivery/../../outside.txt',
  '.env',
  'innocent',
  '.git/config',
  'deploy/tls.key',
  'cases/A/expected.md',
  'dangling',
])('%s can be neither read nor written', async (name) => {
  const { use, at } = setUp()
  await expect(use('read_file', { path: name })).rejects.toThrow(/outside the folders|hidden/)
  await expect(use('write_file', { path: name, content: 'x' })).rejects.toThrow(/outside the folders|hidden/)
  expect(fs.existsSync(at('new.txt'))).toBe(false)
})

test('an edit replaces one place, and keeps the line ends', async () => {
  const { use, at } = setUp()
  await expect(use('edit_file', { path: 'src/a.ts', old_text: 'ne', new_text: '' })).rejects.toThrow('occurs 2 times')
  await use('edit_file', { path: 'src/a.ts', old_text: 'one\nneedle', new_text: '$&\ntwo' })
  expect(fs.readFileSync(at('app/src/a.ts'), 'utf8')).toBe('$&\r\ntwo\r\n')
})
