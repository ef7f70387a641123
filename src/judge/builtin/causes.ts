import { isAmong, keysOf, type Term, termsOf } from './terms.ts'

/** Links that put the effect first, and those that put the cause first. */
const BACKWARD =
  /\b(?:because(?: of)?|due to|(?:caused|triggered|driven) by|result(?:s|ed|ing)? from|stem(?:s|med)? from|(?:result|symptom|consequence|effect) of)\b|是?因为|是?由于|源于|是由/i
const FORWARD =
  /\b(?:(?<!root |the )caus(?:e[sd]?|ing)|(?:root |the )cause of|l(?:eads?|ed|eading) to|result(?:s|ed|ing)? in|trigger(?:s|ed|ing))\b|导致|造成|引起|引发/i

/** Links of time and change, whose two sides cannot be swapped either. */
const ORDERS = [
  [BACKWARD, FORWARD],
  [/\bafter\b/i, /\bbefore\b/i],
  [/\bfrom\b/i, /\bto\b|[到→]/i],
] as const

interface Sides {
  source: Term[]
  result: Term[]
}

function sidesOf(text: string, backward: RegExp, forward: RegExp): Sides | undefined {
  const back = backward.exec(text)
  const ahead = forward.exec(text)
  if (back && ahead && ahead.index > back.index + back[0].length) {
    return {
      source: termsOf(text.slice(back.index, ahead.index)),
      result: [...termsOf(text.slice(0, back.index)), ...termsOf(text.slice(ahead.index))],
    }
  }
  const link = back ?? ahead
  if (!link) return undefined
  const left = termsOf(text.slice(0, link.index))
  const right = termsOf(text.slice(link.index + link[0].length))
  return back ? { source: right, result: left } : { source: left, result: right }
}

function shared(wanted: readonly Term[], said: readonly Term[]): number {
  const keys = new Set(said.flatMap(keysOf))
  return wanted.filter((term) => isAmong(term, keys)).length
}

/** Whether the sentence has the claim's two sides the other way round. */
export function isReversed(claim: string, sentence: string): boolean {
  return ORDERS.some(([backward, forward]) => {
    const wanted = sidesOf(claim, backward, forward)
    const said = wanted && sidesOf(sentence, backward, forward)
    if (!wanted || !said) return false
    const kept = shared(wanted.source, said.source)
    return shared(wanted.source, said.result) > kept && shared(wanted.result, said.source) > 0
  })
}

export function statesCause(text: string): boolean {
  return (
    BACKWARD.test(text) || FORWARD.test(text) || /\b(?:cause|culprit|so|therefore)\b|根因|原因|所以|因此/i.test(text)
  )
}

/** The text without its causal links, since any link serves for any other. */
export function withoutLinks(text: string): string {
  return text.replace(
    new RegExp(`${BACKWARD.source}|${FORWARD.source}|\\b(?:root )?cause\\b|根本原因|根因|原因`, 'gi'),
    ' ',
  )
}

/** Whether a claim that names the cause finds its subject only among the sentence's effects. */
export function isOnlyEffect(claim: string, sentence: string): boolean {
  if (!/\b(?:root|the) cause\b(?! of)|根因|根本原因/i.test(claim) || sidesOf(claim, BACKWARD, FORWARD)) return false
  const said = sidesOf(sentence, BACKWARD, FORWARD)
  const subject = termsOf(withoutLinks(claim))
  return said !== undefined && shared(subject, said.result) > shared(subject, said.source)
}

/** Whether two names have changed places around a word: "`a` blocks `b`" against "`b` blocks `a`". */
export function swapsRoles(claim: string, sentence: string): boolean {
  const isPassive = (text: string): boolean => /\bby\b|被/.test(text)
  if (isPassive(claim) !== isPassive(sentence)) return false
  const said = termsOf(sentence).map(({ key }) => key)
  const wanted = termsOf(claim).filter(({ key }) => said.includes(key))
  const places = wanted.map(({ key }) => said.indexOf(key))
  const names = wanted.flatMap(({ key, exact }, i) => (exact || key.includes('-') ? [i] : []))
  return names.slice(1).some((second, n) => {
    const first = names[n] ?? 0
    const isBetween = (place: number): boolean => (places[second] ?? 0) < place && place < (places[first] ?? 0)
    return places.slice(first + 1, second).some(isBetween)
  })
}
