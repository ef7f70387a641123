import { describe, expect, test } from 'vitest'
import { createRedactor, REDACTED } from '../../src/system/redact/redact.ts'
import { Redaction, redactJson } from '../../src/system/redact/redact-json.ts'
import { faultsOf, randomText, readProbes } from '../support/secret-probes.mjs'

const redact = createRedactor({ secrets: [] })
const sample = (name: string) => readProbes(new URL(`../samples/secrets/${name}.txt`, import.meta.url))
const probes = sample('labelled')
const eachLine = (text: string, change: (line: string, i: number) => string) => text.split('\n').map(change).join('\n')
const quoted = (text: string) => JSON.stringify({ output: text })

/** How tools hand a text over. Each gives the redacted text back. */
const WRAPPINGS: Record<string, (text: string) => string> = {
  'as it is': redact,
  'with Windows line ends': (text) => redact(text.replaceAll('\n', '\r\n')),
  'with line numbers': (text) => redact(eachLine(text, (line, i) => `${String(i + 1).padStart(6)}\t${line}`)),
  'from grep': (text) => redact(eachLine(text, (line, i) => `deploy/app.yaml:${i + 1}:${line}`)),
  'in a CI log': (text) => redact(eachLine(text, (line) => `2026-01-05T10:00:00.0000000Z \u001b[36m${line}\u001b[0m`)),
  'in a JSON string': (text) => JSON.parse(redact(quoted(text))).output,
  'in a JSON string in another': (text) => JSON.parse(JSON.parse(redact(quoted(quoted(text)))).output).output,
}

describe('the labelled texts', () => {
  test('are enough to say something', () => {
    expect(probes.flatMap(({ secrets }) => secrets).length).toBeGreaterThan(150)
    expect(probes.flatMap(({ evidence }) => evidence).length).toBeGreaterThan(150)
  })

  test.each(Object.entries(WRAPPINGS))('lose every secret and no evidence, %s', (_, through) => {
    const faults = probes.map((probe) => faultsOf(probe, through(probe.text)))
    expect(faults.filter(({ leaked, lost }) => leaked.length + lost.length)).toEqual([])
  })

  test('do not change a second time, wherever they are cut off', () => {
    for (const { text } of probes)
      for (const share of [0, 0.3, 0.6, 0.9]) {
        const at = Math.floor(text.length * share)
        for (const once of [redact(text.slice(0, at)), redact(text.slice(at))]) expect(redact(once)).toBe(once)
      }
  })
})

test.each([
  ['blind', 0, 0],
  ['later-1', 1, 2],
  ['later-2', 4, 3],
])('of the texts in %s, %i secrets leak and %i pieces of evidence are lost', (name, leaked, lost) => {
  const faults = sample(name).map((probe) => faultsOf(probe, redact(probe.text)))
  expect([faults.flatMap((one) => one.leaked).length, faults.flatMap((one) => one.lost).length]).toEqual([leaked, lost])
})

test.each([
  ['> config get masterauth\n1) "masterauth"\n2) "«plainword»"'],
  ['MAPS_KEY=«x7Kq2Lm9Zt4Rw» SORT_KEY=createdAtDesc FEATURE_KEY=newCheckoutFlow'],
  ['GET /a?sig=«x7Kq2Lm9Zt4Rw»&code=InvalidParameterValue'],
  ['the password is «Maple47Harbor», says Base64Decoder'],
  ['{{ db_password | b64encode }}\n| password | «w1nter-Moon7» |'],
  ['illegal token: "}"\nunexpected token: "«x7Kq2Lm9Zt4Rw»"'],
  ['pass=12 skipped=1\nuser=app pass=«481516» port=1'],
])('only what is marked goes from %j', (marked) => {
  expect(redact(marked.replace(/[«»]/g, ''))).toBe(marked.replace(/«.*?»/g, REDACTED))
})

test('a document keeps every byte but its secrets', () => {
  const manifest = (value: string) =>
    `# copy\r\nkind:   Secret\r\ndata:\r\n   'a': '${value}'   # old\r\n   b: ${value}\r\nmetadata: {name: db}\r\n`
  expect(redact(manifest('bW9vbg=='))).toBe(manifest(REDACTED))
})

test('each of a thousand secrets with one prefix goes where it is repeated', () => {
  const secrets = Array.from({ length: 1000 }, (_, i) => `Shared1Prefix${randomText(i, 12)}`)
  const text = secrets.map((secret) => `saw ${secret}\nDB_PASSWORD=${secret}\n`).join('')
  expect(redact(text)).toBe(`saw ${REDACTED}\nDB_PASSWORD=${REDACTED}\n`.repeat(1000))
})

test.each(['{"data":', 'data:\n a: b\n', '"value": 1}', 'secret=/a/b', 'password,', '\\n', 'echo $TOKEN ', 'QUFB'])(
  'gets through 200 kB of %j',
  (unit) => {
    expect(redact(`${unit.repeat(200_000 / unit.length)}\nDB_PASSWORD=w1nter-Moon7`)).not.toContain('w1nter')
  },
)

describe('parsed JSON', () => {
  const cluster = (hidden: (value: string) => string) => ({
    kind: 'List',
    items: [
      {
        kind: 'Secret',
        metadata: {
          name: 'db-creds',
          annotations: { applied: JSON.stringify({ kind: 'Secret', stringData: { main: hidden('moon') } }) },
        },
        data: { main: hidden(btoa('w1nter-Moon7')), host: hidden(btoa('orders-7a3f9.internal')) },
      },
      {
        kind: 'ConfigMap',
        data: { pool: '250', DB_PW: hidden('moon'), 'app.ini': `port = 5432\npassword = ${hidden('sun')}\n` },
      },
      {
        kind: 'Pod',
        spec: {
          containers: [
            {
              image: 'payments-auth:v2.3.1',
              command: ['redis-cli'],
              args: ['-h', 'orders-7a3f9.internal', '-a', hidden('two words')],
              env: [
                { value: hidden('moon'), name: 'DB_PASSWORD_PROD' },
                { name: 'SEED', value: hidden('w1nter-Moon7') },
                { name: 'API_TOKEN', valueFrom: { secretKeyRef: { name: 'db-creds', key: 'token' } } },
              ],
            },
          ],
          volumes: [{ secret: { secretName: 'db-creds', defaultMode: 420 } }],
          automountServiceAccountToken: false,
        },
      },
    ],
  })

  test('loses the secrets of Secrets, ConfigMaps, env lists and arguments, and nothing else', () => {
    const once = redactJson(cluster(String), redact)
    expect(once).toEqual(cluster(() => REDACTED))
    expect(redactJson(once, redact)).toEqual(once)
  })

  test("gives away secrets that then go from a cluster's logs", () => {
    const redaction = new Redaction(redact)
    redaction.read(cluster(String))
    expect(redaction.text('tried w1nter-Moon7 on db-creds')).toBe(`tried ${REDACTED} on db-creds`)
  })
})
