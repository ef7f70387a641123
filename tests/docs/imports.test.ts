import path from 'node:path'
import ts from 'typescript'
import { expect, test } from 'vitest'
import { filesIn, firstCells, read } from './pages.ts'

const order = firstCells('docs/architecture.md').flatMap((cell) => /^`(src\/.+|reporters)`$/.exec(cell)?.[1] ?? [])
const rankOf = (file: string) => order.findIndex((folder) => file === folder || file.startsWith(`${folder}/`))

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
