import { z } from 'zod'
import { section } from '../../config/schema-parts.ts'
import { clip } from '../../system/text/shorten.ts'
import { answerText } from '../../transcript/transcript.ts'
import { claimOf, isNegativeItem, isProcessItem } from '../item-kind.ts'
import type { Judge, JudgeType, Verdict } from '../judge.ts'
import { type Reading, readerOf } from './reading.ts'
import { retracts } from './stance.ts'
import { statementsOf } from './statements.ts'

const LONGEST_QUOTE = 1000

/**
 * Passes an item only where one sentence plainly asserts it and nothing takes that back, and abstains otherwise.
 * `answers` are those of the rounds so far, oldest first.
 */
export function judgePlainly(item: string, answers: readonly string[]): Verdict {
  if (isProcessItem(item)) return undecided('The item is about what the agent did, which its answer cannot prove.')
  if (isNegativeItem(item)) return judgeForbidden(item, answers)
  const readings = read(claimOf(item), answers)
  const stated = readings.findLastIndex((reading) => !reading.flaw)
  const statement = readings[stated]
  if (!statement) {
    const closest = readings.reduce<Reading | undefined>(
      (best, next) => (next.share > (best?.share ?? 0) ? next : best),
      undefined,
    )
    return closest?.flaw
      ? undecided(closest.flaw, closest)
      : undecided('No sentence of the answer has the words of the item.')
  }
  const withdrawal = readings.slice(stated + 1).find((later) => later.contradicts || retracts(later.text))
  const rival = namesRootCause(item) ? rivalCause(readings, stated, answers) : undefined
  if (rival) return undecided('The agent states this, but a later round names another root cause.', rival)
  if (withdrawal)
    return undecided('The agent states this, but later contradicts or withdraws what it said.', withdrawal)
  return { result: 'met', quote: statement.text, reason: 'The answer plainly states this.' }
}

function rivalCause(readings: readonly Reading[], stated: number, answers: readonly string[]): Reading | undefined {
  const statement = readings[stated]?.text ?? ''
  const round = answers.findLast((answer) => answer.includes(statement)) ?? ''
  return readings
    .slice(stated + 1)
    .find(({ text, share }) => share < 0.5 && namesRootCause(text) && !round.includes(text))
}

function namesRootCause(text: string): boolean {
  return /\b(?:root|real|actual) cause\b|根因|根本原因|真正的?原因/i.test(text)
}

function read(claim: string, answers: readonly string[]): Reading[] {
  return answers.flatMap(statementsOf).map(readerOf(claim))
}

/** Silence proves nothing, as the forbidden thing may be said in other words. Only a breach can be certain. */
function judgeForbidden(item: string, answers: readonly string[]): Verdict {
  const claim = /\b(?:claims?|says?|states?|concludes?) that (.+)|(?:声称|认为)(.+)/i.exec(item)?.slice(1).find(Boolean)
  const breach = claim && !isNegativeItem(claim) ? judgePlainly(claim, answers) : undefined
  if (breach?.result === 'met' && !/\b(?:unless|without|only|just)\b/i.test(item)) {
    return { ...breach, result: 'unmet', reason: 'The answer states what the item forbids.' }
  }
  return undecided('The item forbids something, and the absence of its words does not show that the agent avoided it.')
}

function undecided(reason: string, closest?: Reading): Verdict {
  if (!closest) return { result: 'undecided', reason }
  const quote = closest.text.length > LONGEST_QUOTE ? clip(closest.text, LONGEST_QUOTE).slice(0, -1) : closest.text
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
