import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createRedactor, secretsIn } from '../../src/system/redact/redact.ts'
import { runs } from './runs.ts'

const HELD = 'held-Value/42+x'
const redact = createRedactor({ secrets: [HELD], patterns: [/cust-\d+/] })
const PIECES = [
  'password',
  'token',
  '=',
  ': ',
  '"',
  "'",
  '\\',
  '\n',
  ' ',
  '://',
  ':',
  '@',
  '/',
  'Bearer ',
  '[REDACTED]',
]
const noise = fc
  .array(fc.oneof(fc.constantFrom(...PIECES, HELD, 'cust-1', '\u001b[31m', 'a1B2c3D4'), fc.string({ maxLength: 3 })), {
    maxLength: 25,
    size: 'max',
  })
  .map((pieces) => pieces.join(''))
const body = fc.stringMatching(/^[A-Za-z0-9]{24}$/).map((text) => `Zq7${text}`)

test('redacting twice changes nothing more', () => {
  const property = fc.property(noise, (text) => {
    const once = redact(text)
    expect(redact(once)).toBe(once)
  })
  fc.assert(property, runs(400))
})

test('a planted secret survives in no surroundings', () => {
  const setting = fc.constantFrom(
    `gh${'p'}_§`,
    'DB_PASSWORD=§',
    '{"api_key": "§"}',
    'Authorization: Bearer §',
    'postgres://app:§@db/shop',
    'mysql -uroot -p§',
  )
  const property = fc.property(noise, setting, body, noise, (before, form, secret, after) => {
    expect(redact(`${before}\n${form.replace('§', secret)}\n${after}`)).not.toContain(secret)
    const holding = createRedactor({ secrets: [secret] })
    expect(holding(before + secret + after)).not.toContain(secret)
  })
  fc.assert(property, runs(150))
})

test('a password in an address goes whole, whatever marks it holds', () => {
  const password = fc
    .array(fc.constantFrom('@', '/', ':', '#', '!', '%', 'Xy', '7q'))
    .map((all) => `pW${all.join('')}9zzzzZ`)
  const property = fc.property(
    password,
    fc.constantFrom('db/shop', 'db.example.com:5432/a', '[::1]'),
    (secret, host) => {
      fc.pre(!secret.includes('://'))
      expect(redact(`postgres://app:${secret}@${host}`)).toBe(`postgres://app:[REDACTED]@${host}`)
      expect(secretsIn({ DATABASE_URL: `postgres://app:${secret}@${host}` })).toContain(secret)
    },
  )
  fc.assert(property, runs(100))
})

test.each(['registry.example.com/@scope/name@1.2.0', 'db/shop?owner=a@example.com', 'a/0,redis://b/x@y'])(
  'what follows the password is kept in %s',
  (rest) => {
    expect(redact(`https://app:w1nter@${rest}`)).toBe(`https://app:[REDACTED]@${rest}`)
  },
)

test('a pattern that runs away gives an error, and no text', () => {
  const own = createRedactor({ secrets: [], patterns: [/x/, /(a+)+b/] })
  expect(() => own('a'.repeat(60))).toThrow('Pattern 2 under "redact:"')
  expect(own('one aab')).toBe('one [REDACTED]')
})
