import path from 'node:path'
import ts from 'typescript'
import { expect, test } from 'vitest'
import { filesIn, firstCells, read } from './pages.ts'

// Folders in one row may import from each other.
const rows = firstCells('docs/architecture.md').map((cell) => cell.match(/(?<=`)(src\/\w+|reporters)(?=`)/g) ?? [])
const rankOf = (file: string) => rows.findIndex((folders) => folders.some((folder) => file.startsWith(`${folder}/`)))

const files = [...filesIn('src', '.ts'), ...filesIn('reporters', '.ts')].filter((file) => file !== 'src/index.ts')
const imports = files.flatMap((file) =>
  ts.preProcessFile(read(file)).importedFiles.map(({ fileName }) => ({ file, name: fileName })),
)

test('the architecture page lists every folder', () => {
  expect(files.filter((file) => rankOf(file) < 0)).toEqual([])
})

test('each folder imports only from those after it', () => {
  const own = imports.filter(({ name }) => name.startsWith('.'))
  const upward = own.filter(({ file, name }) => rankOf(path.posix.join(file, '..', name)) < rankOf(file))
  expect(own).not.toEqual([])
  expect(upward).toEqual([])
})

test('only the command, the plugin and the reporters import vitest', () => {
  const users = imports.filter(({ name }) => /^(@vitest|vitest|vite)(\/|$)/.test(name)).map(({ file }) => file)
  expect(users).not.toEqual([])
  expect(users.filter((file) => !/^(src\/cli|src\/vitest|reporters)\//.test(file))).toEqual([])
})

test('triage runs no case, and grading writes no file', () => {
  const from = (folder, names) => imports.filter(({ file, name }) => file.startsWith(folder) && names.test(name))
  expect(from('src/cli/', /run\/run-case/)).not.toEqual([])
  expect(from('src/triage/', /run\/(run-case|replay|sample)/)).toEqual([])
  expect(files.filter((file) => file.startsWith('src/grade/') && /\bwrite[A-Z]|node:fs/.test(read(file)))).toEqual([])
})

test('every source file that the architecture page names exists', () => {
  const named = read('docs/architecture.md').match(/(?<=`)[a-z]+\/[\w/-]+\.ts(?=`)/g)
  expect(named.length).toBeGreaterThan(10)
  expect(named.filter((name) => !/NAME|^(tests|src)\//.test(name) && !files.includes(`src/${name}`))).toEqual([])
})
