import { expect, test } from 'vitest'
import { program } from '../../src/cli/program.ts'
import { filesIn, firstCells, PAGES, read, tokensOf } from './pages.ts'

const flagsOf = new Map(program().commands.map((command) => [command.name(), command.options.map(({ long }) => long)]))
const flagsIn = (text: string) => text.match(/(?<![\w-])--[a-z][a-z-]*/g) ?? []

/** Each `COMMAND ARGUMENTS` in a file's code, whether or not `replayer` stands before it. */
function usesIn(file: string): string[] {
  const uses = (code: string, pattern: RegExp) => Array.from(code.matchAll(pattern), ([, use]) => use)
  const afterNpx = /npx (?:--no -- )?replayer ([a-z][^\n#&|;]*)/g
  if (!file.endsWith('.md')) return uses(read(file), afterNpx)
  return tokensOf(file).flatMap((token) => {
    if (token.type !== 'code' && token.type !== 'codespan') return []
    if (token.type === 'codespan' && flagsOf.has(token.text.split(' ')[0])) return [token.text]
    return [...uses(token.text, afterNpx), ...uses(token.text, /^replayer ([a-z][^\n#&|;]*)/gm)]
  })
}

test('every command and flag that a page or workflow mentions exists', () => {
  const files = [...PAGES, ...filesIn('examples/workflows', '.yml'), 'action.yml', 'replay.sh']
  const uses = files.flatMap((file) => usesIn(file).map((use) => ({ file, use })))
  const unknown = uses.filter(({ use }) => {
    const flags = flagsOf.get(use.split(' ')[0])
    return !flags || flagsIn(use).some((flag) => flag !== '--help' && !flags.includes(flag))
  })
  expect(uses.length).toBeGreaterThan(flagsOf.size)
  expect(unknown).toEqual([])
})

test('the action passes only flags of the gate', () => {
  const [, script] = read('action.yml').split('args=(', 2)
  const flags = flagsIn(script.replace('npx --no', ''))
  expect(flags).toContain('--base')
  expect(flagsOf.get('gate')).toEqual(expect.arrayContaining(flags))
})

test.each([...flagsOf])('the reference lists %s with exactly its flags', (name, flags) => {
  const usage = firstCells('docs/commands.md').find((cell) => /^`([a-z-]+)/.exec(cell)?.[1] === name)
  expect(usage).toBeDefined()
  expect(flagsIn(usage ?? '').sort()).toEqual(flags.toSorted())
})
