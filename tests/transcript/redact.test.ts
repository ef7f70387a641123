import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { createRedactor, secretsIn } from '../../src/system/redact/redact.ts'
import { redactTranscript } from '../../src/transcript/redact-transcript.ts'

const redact = createRedactor({ secrets: [] })
const GONE = '[REDACTED]'
const random = (length: number) => 'q7Zk2Wm9Xc'.repeat(length).slice(0, length)
const token = `gh${'p'}_${random(36)}`
const keyMark = (edge: string) => `-----${edge} RSA PRIVATE ${'KEY'}-----`

const SETTINGS = [
  'postgres://app:§@db:5432/shop',
  'redis://:§@cache',
  'root:§@tcp(db:4000)/shop',
  'Authorization: Bearer §',
  '{"Authorization": "Basic §"}',
  'export DB_PASSWORD=§ && run',
  'PGPASSWORD="§" psql',
  'password: §\nuser: app',
  '- name: DB_PASSWORD\n  value: §',
  '{"name":"API_TOKEN","value":"§"}',
  '{"apiKey": "§", "n": 1}',
  String.raw`{\"client_secret\":\"§\",\"n\":1}`,
  String.raw`a\npassword=§\nb`,
  '/v1?access_token=§&page=2',
  'Server=db;Pwd=§;Database=shop',
  'login --password § --verbose',
  "CREATE USER a IDENTIFIED BY '§';",
  'mysql -h db -P4000 -p§ shop',
  'curl -s -u admin:§ localhost',
  '**Password:** §',
  '密码：§，请保管',
]

describe('redaction', () => {
  test.each(SETTINGS)('removes only the secret from %j', (setting) => {
    expect(redact(setting.replace('§', 'w1nter-Moon7'))).toBe(setting.replace('§', GONE))
  })

  test.each([
    ['a GitHub token', token],
    ['an Anthropic key', `sk-${'ant'}-${random(40)}`],
    ['an AWS key ID', `AK${'IA'}${random(16).toUpperCase()}`],
    ['a JWT', `ey${'J'}${random(20)}.${random(30)}.${random(30)}`],
    ['a coloured token', `${token.slice(0, 4)}\u001b[m\u001b[K${token.slice(4)}`],
    ['a private key', `${keyMark('BEGIN')}\n${random(64)}\nab==\n${keyMark('END')}`],
    ['a key with no end', `${keyMark('BEGIN')}\\n${random(64)}\\n${random(30)}`],
    ['a key with no start', `${random(64)}\nab==\n${keyMark('END')}`],
  ])('removes %s', (_, secret) => {
    expect(redact(`saw ${secret} there.`)).toBe(`saw ${GONE} there.`)
  })

  test.each(['Summer(2024)x', 'abc[12]x', '(abc123', 'a,b;c&d'])('removes the whole of the password %s', (password) => {
    expect(redact(`password=${password} next`)).toBe(`password=${GONE} next`)
  })

  test('removes every cookie of a header', () => {
    expect(redact('Cookie: a=1; sid=xyz\nHost: db')).toBe(`Cookie: ${GONE}\nHost: db`)
  })

  test.each([
    `sha256:${'3f9a'.repeat(16)}`,
    'request 123e4567-e89b-42d3-a456-426614174000',
    'max_tokens: 4096',
    'secretName: db-creds',
    `token: $${'{{ secrets.X }}'}`,
    'Authorization: Bearer $TOKEN',
    'password: required',
    'password: must be longer',
    'Access denied (using password: YES)',
    'PWD=/srv/app',
    '--- PASS: TestLogin2',
    'mkdir -p build',
    'http://db:8080/users/@me',
    `disk-${random(24)}`,
    'const token = getToken()',
    '密码：错误',
  ])('keeps %j', (evidence) => {
    expect(redact(evidence)).toBe(evidence)
  })

  test('removes a held credential in each of its encodings', () => {
    const secret = 'opaque "value"/+&42'
    const own = createRedactor({ secrets: [secret, ''] })
    for (const text of [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1), btoa(secret)]) {
      expect(own(`saw ${text} there`)).toBe(`saw ${GONE} there`)
    }
    for (const user of ['a:', 'ab:', 'abc:']) expect(own(btoa(user + secret))).toMatch(/^.{0,7}\[REDACTED\].{0,4}$/)
  })

  test("applies the user's patterns everywhere, and not to its own mark", () => {
    const own = createRedactor({ secrets: [], patterns: [/cust-\d+/y, /[A-Z]{8}/, /z*/] })
    expect(own('cust-1 and cust-22')).toBe(`${GONE} and ${GONE}`)
  })

  test('is idempotent', () => {
    const parts = fc.array(fc.constantFrom(...SETTINGS, token, ' ', '\n', '"', GONE), { maxLength: 6 })
    fc.assert(
      fc.property(parts, (list) => {
        const once = redact(list.join('').replaceAll('§', 'w1nter-Moon7'))
        expect(redact(once)).toBe(once)
      }),
      { seed: 1 },
    )
  })

  test.each(['a', ' ', 'eyJ', 'token=', 'a://b:', 'mysql ', '\\'])('gets through a 1 MB line of %j', (unit) => {
    expect(redact(`${unit.repeat(1e6 / unit.length)}\n${token}`)).not.toContain(token)
  })
})

test('only variables that hold a credential are secrets', () => {
  const env = {
    SERVICE_TOKEN: 'opaque-value-1',
    DATABASE_URL: `postgres://app:${'w1nter-Moon7'}@db/shop`,
    DB_PASSWORD: 'postgres',
    USE_TOKEN: 'true',
    MAX_TOKENS: '100000000',
    APP_CREDENTIALS: '/etc/app/key.json',
    PWD: '/srv/app',
    UNSET_SECRET: undefined,
  }
  expect(secretsIn(env)).toEqual(['opaque-value-1', 'w1nter-Moon7'])
})

test('a transcript loses its secrets in every text, key and named field', () => {
  const transcript = (long: string, short: string) => ({
    showsCalls: true,
    rounds: [
      {
        message: long,
        steps: [
          { type: 'remark' as const, text: long },
          {
            type: 'call' as const,
            name: 'shell',
            status: 'ok' as const,
            result: long,
            arguments: {
              [long]: 1,
              password: short,
              env: [{ name: 'DB_PASSWORD', value: short }],
              commands: [
                ['mysql', `-p${short}`],
                ['login', '--token', short],
              ],
              max_tokens: 4096,
            },
          },
        ],
        answer: { text: long, data: { notes: [long] } },
      },
    ],
  })
  expect(redactTranscript(transcript(token, 'moon'), redact)).toEqual(transcript(GONE, GONE))
})

describe('a secret that a transcript gives away once', () => {
  const call = (command: string, result: string) =>
    ({ type: 'call', name: 'Bash', status: 'ok', arguments: { command }, result }) as const
  const transcript = (steps: ReturnType<typeof call>[], said: string) => ({
    showsCalls: true,
    unread: [said],
    skillsInjected: [said],
    rounds: [{ message: said, steps, answer: { text: `It tried ${said} on postgres.` } }],
  })

  test.each([
    'kubectl get secret db -o jsonpath="{.data.main}" | base64 -d',
    'vault kv get -field=main secret/db',
    'aws secretsmanager get-secret-value --secret-id db \\\n  --query SecretString --output text',
    'gcloud secrets versions access latest --secret=db',
    'kubectl exec api -- printenv DB_PASSWORD',
    'cat /run/secrets/db',
  ])('by being the result of %j goes everywhere', (command) => {
    const of = (secret: string) => transcript([call(command, `${secret}\n`)], secret)
    expect(redactTranscript(of('w1nter-Moon7'), redact)).toEqual(of(GONE))
  })

  test.each([
    ['printenv BUILD', 'w1nter-Moon7'],
    ['kubectl get secret db -o jsonpath={.metadata.uid}', '123e4567-e89b-42d3-a456-426614174000'],
    ['kubectl get secret db -o jsonpath={.data.main}', 'Error from server (NotFound): secrets "db" not found'],
  ])('is not the result of %j', (command, result) => {
    const kept = transcript([call(command, result)], result)
    expect(redactTranscript(kept, redact)).toEqual(kept)
  })

  test('goes when it is decoded, unless it is a plain word', () => {
    const of = (encoded: string, word: string, plain: string) =>
      transcript([call('show', `kind: Secret\ndata:\n  a: ${encoded}\n  b: ${word}`)], plain)
    const once = redactTranscript(of(btoa('w1nter-Moon7'), btoa('postgres'), 'w1nter-Moon7'), redact)
    expect(once).toEqual(of(GONE, GONE, GONE))
    expect(redactTranscript(once, redact)).toEqual(once)
  })

  test('goes from a later round that is redacted alone', () => {
    const { rounds } = transcript([call('env', 'DB_PASSWORD=w1nter-Moon7')], 'Why?')
    expect(redactTranscript(transcript([], 'w1nter-Moon7'), redact, rounds)).toEqual(transcript([], GONE))
  })
})
