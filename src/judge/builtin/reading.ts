import { isOnlyEffect, isReversed, statesCause, swapsRoles, withoutLinks } from './causes.ts'
import { clausesOf, doubtIn, isNegated } from './stance.ts'
import type { Statement } from './statements.ts'
import { isAmong, keysOf, type Term, termsOf } from './terms.ts'

/** How one statement bears on a claim. */
export interface Reading {
  text: string
  /** The share of the claim's terms that it holds. */
  share: number
  /** Why it does not establish the claim. With no flaw, it does. */
  flaw?: string
  contradicts: boolean
}

/** Every word of a short claim matters. A long one is seldom repeated whole, so some of its ordinary words may be absent. */
const SHORT_CLAIM = 9
const LONG_CLAIM_SHARE = 0.76
/** A denial need not repeat the whole claim. */
const DENIAL_SHARE = 0.5
/** Past this length, words meet by chance. */
const LONGEST_SENTENCE = 1000

const ADVICE = /^(?:recommends?|suggests?|proposes?|advises?)(?: that| to)? |^建议/i
const ADVISES =
  /\b(?:recommend|suggest|propos|advis|should|fix|remed|mitigat|next step|action|resolution|solution)|建议|修复|处理/i
const RULES_OUT = /^(?:rules? out|excludes) |^排除了?/i

/** Pairs of which one may not stand in for the other, however much else matches. */
const OPPOSITES = [
  'increase rise rose grow grew high higher up more above over|decrease reduce drop fall fell low lower down less below under',
  'before|after',
  'enable|disable',
  'stale outdated|fresh current',
  'fail|succeed success',
  'read|write',
  'slow|fast',
  'inside|outside',
  '升高 上升 增加|降低 下降 减少',
].map((pair) => pair.split('|').map((side) => termsOf(side).map(({ key }) => key)))

function keysIn(text: string): Set<string> {
  return new Set(termsOf(text).flatMap(keysOf))
}

function listed(terms: readonly Term[]): string {
  return terms
    .slice(0, 6)
    .map(({ text }) => `"${text}"`)
    .join(', ')
}

function hasOpposite({ key }: Term, keys: ReadonlySet<string>): boolean {
  return OPPOSITES.some((sides) => {
    const own = sides.findIndex((side) => side.includes(key))
    return own >= 0 && sides[1 - own]?.some((word) => keys.has(word))
  })
}

/** The terms that stand in a negated clause, and in no other. */
function negatedTerms(text: string, terms: readonly Term[]): Term[] {
  const clauses = clausesOf(text)
  const denied = keysIn(clauses.filter(isNegated).join(' ; '))
  const affirmed = keysIn(clauses.filter((clause) => !isNegated(clause)).join(' ; '))
  return terms.filter((term) => isAmong(term, denied) && !isAmong(term, affirmed))
}

/** Prepares a claim, once, for reading many statements against it. */
export function readerOf(wording: string): (statement: Statement) => Reading {
  const wantsAdvice = ADVICE.test(wording)
  const wantsDismissal = RULES_OUT.test(wording)
  const claim = wording.replace(ADVICE, '').replace(RULES_OUT, '')
  const terms = [...new Map(termsOf(withoutLinks(claim)).map((term) => [term.key, term])).values()]
  const negated = negatedTerms(claim, terms)
  const claimsCause = withoutLinks(claim) !== claim
  const ownDoubt = wantsDismissal ? 'dismissed' : doubtIn(claim)

  return ({ text, heading, doubt: inherited }) => {
    const sentence = text.slice(0, LONGEST_SENTENCE).replace(/\s+/g, ' ')
    const keys = keysIn(sentence)
    const missing = terms.filter((term) => !isAmong(term, keys))
    const share = terms.length && 1 - missing.length / terms.length
    const lacking = `The closest sentence lacks ${listed(missing) || 'a claim to check'}.`
    if (share < DENIAL_SHARE) return { text, share, flaw: lacking, contradicts: false }

    const doubts = [inherited, doubtIn(sentence)]
    const doubt = doubts.find((found) => found && found !== ownDoubt)
    const denied = negatedTerms(sentence, terms)
    const differs =
      denied.some((term) => !negated.includes(term)) ||
      negated.some((term) => !missing.includes(term) && !denied.includes(term))
    const flipped = wantsDismissal
      ? !doubts.includes('dismissed') ||
        /(?:not|n't|never)\b.{0,12} (?:rule|exclu)|[不未法].?排除/i.test(`${heading} ${sentence}`)
      : differs
    const inDenial = keysIn(clausesOf(sentence).filter(isNegated).join(' ; '))
    const partlyDenied = !isNegated(claim) && !wantsDismissal && terms.some((term) => isAmong(term, inDenial))
    const opposed = missing.some((term) => hasOpposite(term, keys))
    const reversed = isReversed(claim, sentence) || swapsRoles(claim, sentence) || isOnlyEffect(claim, sentence)
    const complete =
      missing.length === 0 ||
      (terms.length > SHORT_CLAIM && share >= LONG_CLAIM_SHARE && !missing.some(({ exact }) => exact))

    const flaws: [boolean, string][] = [
      [!complete || opposed, lacking],
      [text.length > LONGEST_SENTENCE, 'The words are there, but in a passage too long to be one statement.'],
      [doubt !== undefined, `The words are there, but they are ${doubt}, not asserted.`],
      [flipped || partlyDenied, 'The words are there, but the sentence and the item differ in what they deny.'],
      [reversed, 'The words are there, but cause and effect, or their order, are the other way round.'],
      [claimsCause && !statesCause(`${heading} ${sentence}`), 'The words are there, but not as a cause.'],
      [wantsAdvice && !ADVISES.test(`${heading} ${sentence}`), 'The words are there, but not as a recommendation.'],
    ]
    const denies = wantsDismissal
      ? false
      : flipped && Math.abs(denied.length - negated.length) >= terms.length * DENIAL_SHARE
    const contradicts =
      denies || doubt === 'dismissed' || (complete && (reversed || flipped)) || (opposed && missing.length === 1)
    return { text, share, flaw: flaws.find(([holds]) => holds)?.[1], contradicts }
  }
}
