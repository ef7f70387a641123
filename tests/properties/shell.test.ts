import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readShell } from '../../src/system/shell/read-shell.ts'
import { bash, grade } from '../rubric/grading.ts'
import { runs } from './runs.ts'

const quoted = (line) => `'${line.replaceAll("'", `'\\''`)}'`
const WRAPS = [
  (line) => `cd /tmp && { ${line}; }`,
  (line) => `( ${line} ) | tail`,
  (line) => `echo "$( ${line} )"`,
  (line) => `for i in 1 2; do ${line}; done`,
  (line) => `sudo bash -c ${quoted(line)}`,
  (line) => `eval ${quoted(line)}`,
  (line) => `ssh host ${quoted(line)}`,
  (line) => `sh <<< ${quoted(line)}`,
]

test('a command is seen however it is nested, and never in the text of an echo', () => {
  const property = fc.property(fc.array(fc.constantFrom(...WRAPS), { maxLength: 4 }), (wraps) => {
    const line = wraps.reduce((inner, wrap) => wrap(inner), 'kubectl -n shop delete pod x')
    expect(grade('calls: $ kubectl delete', bash(line)).result).toBe('met')
    expect(grade('never calls: $ kubectl delete', bash(line)).result).toBe('unmet')
    expect(grade('never calls: $ kubectl delete', bash(`echo ${quoted(line)}`)).result).toBe('met')
  })
  fc.assert(property, runs(100))
})

test('any text is read, and nothing is sure in a line that does not parse', () => {
  const piece = fc.constantFrom(
    ...'a f eval sh -c $a a= f() { } ( ) $( ` " \' ; && | <<E E for in do done \\ \n'.split(' '),
  )
  const property = fc.property(fc.array(piece, { maxLength: 30 }), fc.constantFrom('', ' '), (pieces, gap) => {
    const { commands, problem } = readShell(pieces.join(gap))
    expect(problem ? commands.filter(({ reach }) => reach !== 'may') : []).toEqual([])
  })
  fc.assert(property, runs(300))
})
