// Which series and times a query reads, on Prometheus's own grammar. Nothing here evaluates one.
import { parser } from '@prometheus-io/lezer-promql'
import { milliseconds } from '../../system/text/duration.ts'

type Node = ReturnType<typeof parser.parse>['topNode']

export interface Matcher {
  label: string
  sign: string
  value: string
}

/** Milliseconds since 1970. */
export interface Span {
  from: number
  to: number
}

export interface Read extends Span {
  selector: string
  matchers: Matcher[]
}

const MODIFIER = /^(?:StepInvariantExpr|OffsetExpr|MatrixSelector|SubqueryExpr)$/

/** Go's escapes. Those in hex or octal are bytes, so a run of them is read together. */
const ESCAPE = /((?:\\(?:x[\da-fA-F]{2}|[0-7]{3}))+)|\\(?:u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/g
const CONTROLS: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }

function unescaped(_: string, bytes?: string, short?: string, long?: string, sign?: string): string {
  if (sign) return CONTROLS[sign] ?? sign
  if (!bytes) return String.fromCodePoint(Number(`0x${short ?? long}`))
  const codes = bytes.split('\\').slice(1)
  return Buffer.from(codes.map((code) => Number(code.startsWith('x') ? `0${code}` : `0o${code}`))).toString()
}

function unquoted(literal: string): string {
  const inner = literal.slice(1, -1)
  return literal.startsWith('`') ? inner : inner.replace(ESCAPE, unescaped)
}

function matchersOf(selector: Node, query: string): Matcher[] {
  const text = (node: Node | null | undefined): string => (node ? query.slice(node.from, node.to) : '')
  const braces = selector.getChild('LabelMatchers')
  const name = text(selector.getChild('Identifier')) || unquoted(text(braces?.getChild('QuotedLabelName')))
  const listed = ['UnquotedLabelMatcher', 'QuotedLabelMatcher'].flatMap((kind) => braces?.getChildren(kind) ?? [])
  const matchers = listed.map((one) => ({
    label: text(one.getChild('LabelName')) || unquoted(text(one.getChild('QuotedLabelName'))),
    sign: text(one.getChild('MatchOp')),
    value: unquoted(text(one.lastChild)),
  }))
  return name ? [{ label: '__name__', sign: '=', value: name }, ...matchers] : matchers
}

/** What a query reads when it is evaluated over `asked`. A span is NaN where its duration is computed. Undefined where it does not parse. */
export function readsOf(query: string, asked: Span): Read[] | undefined {
  const tree = parser.parse(query)
  const text = (node: Node | null): string => (node ? query.slice(node.from, node.to).replace(/\s/g, '') : '')
  const length = (node: Node | null): number => milliseconds(text(node).replace(/^\+/, ''))
  const reads: Read[] = []

  /** `@` fixes the time, and an offset and a range then count from there, in whichever order they are written. */
  function spanUnder(modifiers: readonly Node[], around: Span): Span {
    let [span, shift, range] = [around, 0, 0]
    const moved = (): Span => ({ from: span.from - shift - range, to: span.to - shift })
    for (const [index, node] of modifiers.entries()) {
      const last = text(node.lastChild)
      if (node.name === 'StepInvariantExpr') {
        const at = { 'start()': asked.from, 'end()': asked.to }[last] ?? Number(last) * 1000
        span = { from: at, to: at }
      } else if (node.name === 'OffsetExpr') shift += length(node.lastChild)
      else range = length(node.getChild('DurationExpr'))
      if (node.name === 'SubqueryExpr') return spanUnder(modifiers.slice(index + 1), moved())
    }
    return moved()
  }

  function visit(node: Node, around: Span, modifiers: readonly Node[] = []): void {
    if (MODIFIER.test(node.name) && node.firstChild) {
      visit(node.firstChild, around, [...modifiers, node])
      return
    }
    // The editor's grammar puts the offset of `a / b offset 1m` around both. The server gives it to b.
    const isOperator = /^(?:Binary|Unary)Expr$/.test(node.name)
    const span = isOperator ? around : spanUnder(modifiers, around)
    if (node.name === 'VectorSelector')
      reads.push({ ...span, selector: query.slice(node.from, node.to), matchers: matchersOf(node, query) })
    else
      for (let child = node.firstChild; child; child = child.nextSibling)
        visit(child, span, isOperator && !child.nextSibling ? modifiers : [])
  }

  for (const cursor = tree.cursor(); cursor.next(); ) if (cursor.type.isError) return undefined
  visit(tree.topNode, asked)
  return reads
}

/** The matchers of a text that is one selector and no more. */
export function selectorIn(text: string): Matcher[] | undefined {
  const [only] = readsOf(text, { from: 0, to: 0 }) ?? []
  return only?.selector === text.trim() ? only.matchers : undefined
}

export function fits({ sign, value }: Matcher, actual: string): boolean {
  if (!sign.endsWith('~')) return (actual === value) === (sign === '=')
  try {
    return new RegExp(`^(?:${value})$`, 's').test(actual) === (sign === '=~')
  } catch {
    return false
  }
}

/** Whether every series that `asked` selects is sure to be among those that `frozen` did. */
export function isWithinSelector(asked: readonly Matcher[], frozen: readonly Matcher[]): boolean {
  return frozen.every((needed) =>
    asked.some(
      (own) =>
        own.label === needed.label &&
        (own.sign === '=' ? fits(needed, own.value) : own.sign === needed.sign && own.value === needed.value),
    ),
  )
}

export function selectorOf(matchers: readonly Matcher[]): string {
  const nameOf = (label: string): string => (/^[A-Za-z_]\w*$/.test(label) ? label : JSON.stringify(label))
  return `{${matchers.map(({ label, sign, value }) => `${nameOf(label)}${sign}${JSON.stringify(value)}`)}}`
}
