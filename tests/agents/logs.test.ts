import { execFileSync } from 'node:child_process'
import { generateKeyPairSync } from 'node:crypto'
import path from 'node:path'
import { expect, test } from 'vitest'
import { excerptLog, findInLog, pageLog, searchLog } from '../../src/agents/logs/log-file.ts'
import { createRedactor } from '../../src/system/redact/redact.ts'
import { put, REPO, temporaryFolder } from '../support/project.ts'

const TIME = '2026-01-05T10:00:00.0000000Z '
const SECRET = 'opaque-value-1234567890'
const EXIT = '##[error]Process completed with exit code 1.'
const redact = createRedactor({ secrets: [SECRET] })
const filler = (count, text = 'built part') => Array.from({ length: count }, (_, i) => `${text} ${i}`)
const texts = (lines) => lines.map(({ text }) => text)
const numbers = (lines) => lines.map(({ number }) => number)

function log(content) {
  const folder = temporaryFolder()
  put(folder, { 'job.log': Array.isArray(content) ? content.map((line) => `${TIME}${line}\n`).join('') : content })
  return path.join(folder, 'job.log')
}

test.each([
  ['a BOM, times and CRLF', `\ufeff${TIME}one\r\n${TIME}\r\n${TIME}  two`, ['one', '', '  two']],
  ['colour and links', '\x1b[1;31mred\x1b[0m \x1b]8;;http://a\x07link\x1b]8;;\x07\n', ['red link']],
  ['the output of gh', `build\tRun tests\t${TIME}^[[31mred^[[0m\n`, ['red']],
  ['redraws', '1%\r50%\rdone\r\r\nnext', ['done', 'next']],
  ['a long run of redraws', `${'50%\r'.repeat(100_000)}done\nnext`, ['done', 'next']],
  ['other line separators', 'a\u2028b\0\nc', ['a b', 'c']],
  ['UTF-16', Buffer.from('\ufeff错误\r\ntwo', 'utf16le'), ['错误', 'two']],
  ['big-endian UTF-16', Buffer.from('\ufeff错误\ntwo', 'utf16le').swap16(), ['错误', 'two']],
  ['invalid bytes', Buffer.from([97, 255, 10, 98]), ['a\ufffd', 'b']],
  ['one byte', 'a', ['a']],
  ['nothing', '', []],
])('a log with %s is cleaned and numbered as in an editor', async (_, content, wanted) => {
  expect(await pageLog(log(content), 1, 10)).toEqual(wanted.map((text, i) => ({ number: i + 1, text })))
  expect((await excerptLog(log(content), 10)).total).toBe(wanted.length)
})

test.each([
  ['--- FAIL: TestPay (0.00s)', '    pay_test.go:9: got 1, want 2'],
  ['Traceback (most recent call last):', '  File "pay.py", line 9, in pay'],
  ["src/pay.c:9:1: error: unknown type name 'money'", '    9 | money due;'],
])('an excerpt holds %s from far above the end of the step, and no clean-up', async (...failure) => {
  const lines = ['##[group]Run make', ...filler(3000), ...failure, ...filler(70_000), EXIT, 'Post job cleanup.']
  const excerpt = await excerptLog(log([...lines, ...filler(200, 'error: cannot remove')]), 60)
  expect(excerpt.lines).toHaveLength(60)
  expect(excerpt.lines).toContainEqual({ number: 3002, text: failure[0] })
  expect(texts(excerpt.lines)).toContain(failure[1])
  expect(excerpt.lines.at(-1).text).toBe(EXIT)
  expect(excerpt.total).toBe(lines.length + 200)
})

test('a flood of one error does not drown another', async () => {
  const flood = filler(500, 'error: lost row')
  const { lines } = await excerptLog(log([...flood, 'fatal: disk is full', ...flood, EXIT]), 60)
  expect(texts(lines)).toEqual(expect.arrayContaining(['error: lost row 0', 'fatal: disk is full']))
})

test.each([3, 2040])('a private key at line %i is hidden from a page that starts inside it', async (above) => {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 })
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' }).trim().split('\n')
  const file = log([...filler(above, ''), ...key, 'after'].join('\n'))
  expect(texts(await pageLog(file, above + 11, 2, redact))).toEqual(['[REDACTED]', '[REDACTED]'])
  expect(await findInLog(file, 'after', redact)).toEqual({ number: above + key.length + 1, text: 'after' })
  expect(await findInLog(file, key[10], redact)).toBeUndefined()
})

test.each([990, 8185, 16_375])('a long line shows no part of a secret at column %i', async (column) => {
  const file = log(`${'.'.repeat(column)}${SECRET}${'.'.repeat(200_000)}\nnext`)
  const [long, next] = await pageLog(file, 1, 2, redact)
  expect(long.text).toMatch(/^\.{990}[^o]{9}…$/)
  expect(next).toEqual({ number: 2, text: 'next' })
  expect(await searchLog(file, /opaq/, { context: 0, most: 5 }, redact)).toEqual([])
})

test('a search gives the first matches with their context, each line once', async () => {
  const file = log(filler(5000, 'n').join('\n'))
  const found = await searchLog(file, /^n (?:2048|2049|4095|4500)$/g, { context: 1, most: 3 })
  expect(numbers(found)).toEqual([2048, 2049, 2050, 2051, 4095, 4096, 4097])
})

test('a runaway pattern is stopped', async () => {
  const search = searchLog(log([`${'a'.repeat(60)}!`]), /^(a+)+$/, { context: 0, most: 1 })
  await expect(search).rejects.toThrow('takes too long')
})

test('a quote is found in its last line, as it was shown', async () => {
  const file = log([`bad  key ${SECRET}`, `bad \x1b[1mkey\x1b[0m ${SECRET}`, 'end'])
  expect(await findInLog(file, 'bad key\t[REDACTED]', redact)).toEqual({ number: 2, text: 'bad key [REDACTED]' })
  for (const quote of [' ', 'good key', SECRET, '[REDACTED] end']) {
    expect(await findInLog(file, quote, redact)).toBeUndefined()
  }
})

test('a missing log or a folder is refused with a remedy', async () => {
  await expect(excerptLog(path.join(temporaryFolder(), 'none'), 1)).rejects.toThrow('does not exist. Check the path')
  await expect(excerptLog(temporaryFolder(), 1)).rejects.toThrow('cannot be read')
})

test('the command reads standard input outside a project, and prints redacted, inert lines', () => {
  const output = execFileSync(
    process.execPath,
    [path.join(REPO, 'dist/src/cli/main.js'), 'excerpt', '-', '--lines', '2'],
    {
      cwd: temporaryFolder(),
      env: { DEPLOY_TOKEN: SECRET },
      input: `start\n\nerror: refused ${SECRET}\n${EXIT}\n`,
      encoding: 'utf8',
    },
  )
  expect(output).toBe('3: error: refused [REDACTED]\n4: ## [error]Process completed with exit code 1.\n')
})
