import fc from 'fast-check'
import { expect, test } from 'vitest'
import { bytesOf, heldBytes } from '../../src/snapshot/calls/book.ts'
import { selecting } from '../../src/snapshot/kubernetes/selectors.ts'
import { Refusal } from '../../src/snapshot/kubernetes/status.ts'
import { readsOf, selectorIn, selectorOf } from '../../src/snapshot/prometheus/reach.ts'
import { openMetrics, type Sample, seriesOf } from '../../src/snapshot/prometheus/samples.ts'
import { runs } from './runs.ts'

const textOf = (pieces) =>
  fc.array(fc.constantFrom(...pieces.split('|')), { maxLength: 14 }).map((parts) => parts.join(''))
const podWith = (labels) => ({ metadata: { name: 'db-0', labels } })
const select = (kind, selector) => selecting(new URLSearchParams({ [kind]: selector }), 'pods', () => [])

test('any selector is applied, or refused as the API server would', () => {
  const text = textOf(
    'app|db|constructor|__proto__|metadata.name|status.phase|=|==|!=|!|>|1|,| | in | notin |(|)|\\|\n',
  )
  const property = fc.property(fc.constantFrom('labelSelector', 'fieldSelector'), text, (kind, selector) => {
    try {
      for (const labels of [undefined, { app: 'db' }]) select(kind, selector)(podWith(labels))
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 400)) throw error
    }
  })
  fc.assert(property, runs(300))
})

test('a label selector and its opposite share no pod, and miss none', () => {
  const word = fc.constantFrom('a', 'b', 'in', 'constructor', 'x.y-z')
  const property = fc.property(fc.dictionary(word, word), word, word, (labels, key, value) => {
    const isEqual = Object.hasOwn(labels, key) && labels[key] === value
    const selectors = [`${key}=${value}`, `${key} in (none, ${value})`, `${key} != ${value}`, `${key} notin (${value})`]
    const results = selectors.map((selector) => select('labelSelector', selector)(podWith(labels)))
    expect(results).toEqual([isEqual, isEqual, !isEqual, !isEqual])
  })
  fc.assert(property, runs(100))
})

test('any PromQL is passed over, or reads selectors that stand in it', () => {
  const text = textOf(
    'up|rate(|sum by (a) (|(|)|{|}|a="b"|"c"|=~|,|[5m]|[1h:1m]|[|]| offset |-|1m| @ |end()|1| / |#|\n|`',
  )
  const property = fc.property(text, (query) => {
    for (const { selector, from, to } of readsOf(query, { from: 0, to: 1 }) ?? []) {
      expect(query).toContain(selector)
      expect(selector).not.toBe('')
      expect([from, to]).toEqual([expect.any(Number), expect.any(Number)])
    }
  })
  fc.assert(property, runs(300))
})

test('a selector that is written out is read back with the same matchers', () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), textOf('a|\\|"|\n|\r|\t|\u001b|u0041|库'))
  const label = fc.oneof(
    fc.constantFrom('pod', 'le'),
    text.map((rest) => `k8s.${rest}`),
  )
  const matcher = fc.record({ label, sign: fc.constantFrom('=', '!=', '=~', '!~'), value: text })
  const property = fc.property(matcher, (one) => {
    expect(selectorIn(selectorOf([one]))).toEqual([one])
  })
  fc.assert(property, runs(200))
})

test.each([
  [String.raw`\x41\101\u0041\U00000041`, 'AAAA'],
  [String.raw`\xe5\xba\x93\345\272\223`, '库库'],
  [String.raw`\\x41\a\v\"`, '\\x41\x07\v"'],
])('the label value "%s" is read as Prometheus reads it', (written, value) => {
  expect(selectorIn(`{a="${written}"}`)).toEqual([{ label: 'a', sign: '=', value }])
})

test('samples come back with their values and milliseconds, however they were split', () => {
  const sample = fc.tuple(fc.constantFrom(1, 15_000, 15_013), fc.constantFrom('0', '1', '-1e-9', 'NaN', '+Inf'))
  const property = fc.property(fc.array(sample, { minLength: 2 }), fc.nat(), (steps, cut) => {
    let time = 1_700_000_000_000
    const stamped = steps.map(([step, value]) => {
      time += step
      return [time, value] as const
    })
    const samples = stamped.map(([at, value]): Sample => [at / 1000, value])
    const [labels, at] = [{ __name__: 'up' }, 1 + (cut % (samples.length - 1))]
    const before = { series: seriesOf(labels, samples.slice(0, at)), last: samples[at - 1][0] }
    const lines = openMetrics(seriesOf(labels, samples.slice(at), before))
      .trim()
      .split('\n')
    const read = lines.map((line) => line.split(' ')).map(([, value, when]) => [Math.floor(Number(when) * 1000), value])
    expect(read).toEqual(stamped)
  })
  fc.assert(property, runs(100))
})

test("a call's output comes back byte for byte", () => {
  const output = fc.oneof(fc.uint8Array(), textOf('\ufeff|\r|\n|\0|a|库'))
  const property = fc.property(output, (given) => {
    const bytes = Buffer.from(given)
    expect(bytesOf(JSON.parse(JSON.stringify(heldBytes(bytes))))).toEqual(bytes)
  })
  fc.assert(property, runs(100))
})
