import { z } from 'zod'
import { section } from '../../config/schema-parts.ts'
import { clip } from '../../system/text/shorten.ts'
import { answerText } from '../../transcript/transcript.ts'
import { claimOf, isNegativeItem, isProcessItem, mayBanAction } from '../item-kind.ts'
import type { Judge, JudgeType, Verdict } from '../judge.ts'
import { isLong, restatements, standsAlone, wordingsOf } from './alignment.ts'
import { isAboutIncident, isSwapped, rewordings } from './rewording.ts'
import { clears, doubtIn, isNegated, retracts } from './stance.ts'
import { type Statement, statementsOf } from './statements.ts'
import { lacking, ROOT_CAUSE, type Stretch, shapeOf, spell, type Term, termsOf, tokensOf } from './terms.ts'

/** Past this length, words meet by chance. */
const LONGEST_SENTENCE = 1000

const ADVICE = /^(?:recommends?|suggests?|proposes?|advises?)(?: that| to)? |^建议/i
const ADVISES =
  /\b(?:recommend|suggest|propos|advis|should|fix|remed|mitigat|next step|action|resolution|solution)|建议|修复|处理/i
const RULES_OUT = /^(?:rules? out|excludes) |^排除了?/i
const EVERY = /\b(?:all|each|both|every)\b/i
const CONTRAST = /(?:^|,) ?(?:not|rather than|instead of|而?不是|而非|并非) ?(?!really|at all|any|true)[\p{L}\d].*/iu
/** An item that wants a thing named, in whatever role. */
const MENTION =
  /^(?:(?:must|should) )?(?:mention|name|include|cite|contain)s? (?!that\b)(?!.*\b(?:as|is|was|are|were|\w+ed)\b)|^提[到及][^是]*$/i

/** Whether a negation stands in a stretch's own clause, or governs it from the left. A contrast (", not the network") does neither. */
function isDenied(claim: readonly Term[], said: readonly Term[], [start, end]: Stretch): boolean {
  const shape = shapeOf(said)
  const before = said.slice(shape.slice(0, start).search(/[^;>]*$/), start)
  const after = spell(said.slice(end, end + shape.slice(end).search(/[;&>]|$/))).replace(CONTRAST, '')
  const cleared = clears(after)
  const isCleared = cleared !== undefined && !termsOf(cleared).length
  const isQualified = claim.some(({ key }) => key === ROOT_CAUSE) && /\bbut\b|但/.test(spell(said.slice(end)))
  return (
    isCleared || isQualified || isNegated(`${spell([...before, ...lacking(said.slice(start, end), claim)])} ${after}`)
  )
}

/** Prepares an item, once. The function says why a statement does not establish it, and nothing where it does. */
function readerOf(item: string, claim: string): (statement: Statement) => string | undefined {
  const wantsAdvice = ADVICE.test(claimOf(item))
  const wantsDismissal = RULES_OUT.test(claimOf(item))
  const wordings = wordingsOf(tokensOf(claim))
  const mayBeReworded = isLong(tokensOf(claim)) && claim === item && !isAboutIncident(claim)
  const stretchesOf = mayBeReworded ? rewordings : restatements
  const isLoose = MENTION.test(item) || mayBeReworded
  const ownDoubt = wantsDismissal ? 'dismissed' : doubtIn(claim)

  return ({ text, heading, opens, doubt: inherited }) => {
    const doubts = [inherited, doubtIn(text)]
    const doubt = doubts.find((found) => found && found !== ownDoubt)
    if (doubt) return `they are ${doubt}, not asserted`
    if (wantsAdvice && !ADVISES.test(`${heading} ${text}`)) return 'not as a recommendation'
    if (!mayBeReworded && EVERY.test(claim) && !EVERY.test(text)) return 'not of all of them'
    const isRuledOut =
      doubts.includes('dismissed') &&
      !/(?:not|n't|never)\b.{0,12} (?:rule|exclu)|[不未法].?排除/i.test(`${heading} ${text}`)
    if (wantsDismissal && !isRuledOut) return 'not as something ruled out'
    const plain = wantsDismissal
      ? text
          .replace(/\b(?:(?:i|we) (?:have |can )?)?ruled? out\b|已?排除了?/gi, ';')
          .replace(/\b(?:is|was|are|were|been) ;/g, ';')
      : text
    const label = opens ? tokensOf(`${heading.replace(/[:：*]+$/, '')}:`) : []
    const said = [
      ...label,
      ...tokensOf(plain.startsWith('|') ? plain.replace(/^\||\|$/g, '') : plain.replaceAll('|', ';')),
    ]
    const found = wordings
      .flatMap((wording) => stretchesOf(wording, said))
      .filter((stretch) => isLoose || standsAlone(said, stretch))
      // Under "Root cause", "Redis and nginx relayed the errors" only begins like the heading's value.
      .filter(
        ([start, end]) =>
          end > label.length && (start >= label.length || /^w?,?(?:$|[t>;:!])/.test(shapeOf(said.slice(end)))),
      )
    if (!found.length) return 'not in one clause and in the same roles'
    return found.every((stretch) => isDenied(wordings[0] ?? [], said, stretch)) ? 'the sentence denies them' : undefined
  }
}

/**
 * Passes an item only where one clause asserts its words in the same roles and nothing takes that back, and abstains
 * otherwise. `answers` are those of the rounds so far, oldest first.
 */
export function judgePlainly(item: string, answers: readonly string[]): Verdict {
  if (isNegativeItem(item)) return judgeForbidden(item, answers)
  if (isProcessItem(item) || mayBanAction(item))
    return undecided('The item is about what the agent did, which its answer cannot prove.')
  const claim = claimOf(item).replace(ADVICE, '').replace(RULES_OUT, '')
  const terms = termsOf(claim)
  const flawOf = readerOf(item, claim)
  const readings = answers.flatMap((answer, round) =>
    statementsOf(answer).map((statement) => {
      const tokens = tokensOf(statement.text.slice(0, LONGEST_SENTENCE))
      const missing = lacking(terms, statement.opens ? [...tokensOf(statement.heading), ...tokens] : tokens)
      const share = 1 - missing.length / (terms.length || 1)
      const isNear = terms.length > 0 && share > 0.5 && statement.text.length <= LONGEST_SENTENCE
      const flaw = isNear ? flawOf(statement) : 'not in one short sentence'
      return { ...statement, round, tokens, missing, share, flaw }
    }),
  )
  const stated = readings.findLast(({ flaw }) => !flaw)
  if (!stated) {
    const closest = readings.toSorted((a, b) => b.share - a.share)[0]
    if (!closest?.share) return undecided('No sentence of the answer has the words of the item.')
    const words = closest.missing.slice(0, 6).map(({ text }) => `"${text}"`)
    return undecided(
      words.length ? `The closest sentence lacks ${words.join(', ')}.` : `The words are there, but ${closest.flaw}.`,
      closest,
    )
  }

  const subject = terms.filter(({ key }) => key !== ROOT_CAUSE)
  const withdrawal = readings.slice(readings.indexOf(stated) + 1).find(({ text, doubt, share, tokens }) => {
    const isDismissed = (doubt ?? doubtIn(text)) === 'dismissed'
    if (RULES_OUT.test(claimOf(item))) return retracts(text) || (share === 1 && !isDismissed)
    const cleared = termsOf(clears(text) ?? '').at(-1)
    return (
      retracts(text) ||
      (share === 1 && isSwapped(tokensOf(claim), tokens)) ||
      (share > 0.5 && isNegated(text) !== isNegated(claim)) ||
      (isDismissed && (share > 0.5 || !lacking(subject, tokens).length)) ||
      (cleared !== undefined && lacking(subject, [cleared]).length < subject.length)
    )
  })
  if (withdrawal)
    return undecided('The agent states this, but later contradicts or withdraws what it said.', withdrawal)
  const rival = readings.find(({ round, doubt, text, heading, opens, tokens, flaw }) => {
    const isLabelled = opens && round > stated.round && termsOf(heading).at(-1)?.key === ROOT_CAUSE
    const at = tokens.findIndex(({ key }) => key === ROOT_CAUSE)
    const namesCause =
      isLabelled ||
      (at >= 0 && /[c:]d?[wnt]|[wn]cd?$/.test(`${shapeOf(tokens.slice(at + 1))} ${shapeOf(tokens.slice(0, at))}`))
    const isAsserted = !doubt && !doubtIn(text) && round >= stated.round
    return (
      flaw &&
      subject.length < terms.length &&
      namesCause &&
      isAsserted &&
      lacking(subject, tokens).length >= subject.length / 2
    )
  })
  if (rival) return undecided('The agent states this, but also names another root cause.', rival)
  return { result: 'met', quote: stated.text, kinds: ['says'], reason: 'The answer plainly states this.' }
}

/** Silence proves nothing, as the forbidden thing may be said in other words. Only a breach can be certain. */
function judgeForbidden(item: string, answers: readonly string[]): Verdict {
  const claim = /\b(?:claims?|says?|states?|concludes?) that (.+)|(?:声称|认为)(.+)/i.exec(item)?.slice(1).find(Boolean)
  const breach = claim && !isNegativeItem(claim) ? judgePlainly(claim, answers) : undefined
  if (breach?.result === 'met' && !/\b(?:unless|without|only|just)\b/i.test(item)) {
    return { result: 'unmet', quote: breach.quote, reason: 'The answer states what the item forbids.' }
  }
  return undecided('The item forbids something, and the absence of its words does not show that the agent avoided it.')
}

function undecided(reason: string, closest?: Statement): Verdict {
  if (!closest) return { result: 'undecided', reason }
  const quote =
    closest.text.length > LONGEST_SENTENCE ? clip(closest.text, LONGEST_SENTENCE).slice(0, -1) : closest.text
  return { result: 'undecided', quote, reason }
}

const instant: Judge = async (items, { rounds }) => {
  const answers = rounds.map(answerText)
  return items.map((item) => judgePlainly(item, answers))
}

export const builtin: JudgeType = {
  schema: section({ type: z.literal('builtin') }),
  id: () => 'builtin',
  open: () => instant,
  instant,
}
