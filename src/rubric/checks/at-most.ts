import { whyCallsMayBeMissing } from '../../transcript/skill-loads.ts'
import { callsOf, type Transcript } from '../../transcript/transcript.ts'
import { totalTokens } from '../../transcript/usage.ts'
import type { Kind, Search } from '../kind.ts'

type Unit = 'calls' | 'tokens' | 'dollars' | 'seconds'

export interface AtMost {
  kind: 'at most'
  unit: Unit
  limit: number
}

export const atMost: Kind<AtMost> = {
  prefix: 'at most',
  about: 'usage',
  ordinaryWords: '',
  isSlip: (word, body) => /^(?:at[_-]?most|at mo?s?t?|at mots)$/.test(word) && typeof readAtMost(body) === 'object',
  read: readAtMost,
  search: searchAtMost,
}

const UNITS: [Unit, RegExp][] = [
  ['calls', /^(?:tool[ -])?calls?$/],
  ['tokens', /^tokens?$/],
  ['dollars', /^(?:\$|us\$|usd|dollars?)$/],
  ['seconds', /^(?:s|secs?|seconds?)$/],
]

/** A multiplier stands apart from a unit's letters, so that `500ms` is no 500 million seconds. */
const AMOUNT = /^(\$|us\$|usd)? ?(-?[\d.,_ ]*\d)(?: ?([km])(?![a-z]| s$))? ?(.*?)\.?$/
const NUMBER = /^(?:\d*|[1-9]\d{0,2}(?:[,_ ]\d{3})+)(?:\.\d+)?$/

function readAtMost(body: string): AtMost | string | undefined {
  const text = body.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ')
  if (!text) return 'is empty. Write a limit, such as 40 calls, 200k tokens, $0.50 or 120 s.'
  const [, sign, digits = '', multiplier, after] = AMOUNT.exec(text) ?? []
  const unitOf = (word = ''): Unit | undefined => UNITS.find(([, spelling]) => spelling.test(word))?.[0]
  const unit = unitOf(after || sign)
  if (!unit || (sign && unit !== 'dollars')) return undefined
  const limit = Number(`${digits.replace(/[,_ ]/g, '')}e${multiplier === 'm' ? 6 : multiplier ? 3 : 0}`)
  const isCount = unit === 'calls' || unit === 'tokens'
  // 1.000 is a thousand in much of the world.
  const isUnclear = isCount && (!Number.isInteger(limit) || (!multiplier && digits.includes('.')))
  if (!NUMBER.test(digits) || isUnclear) return 'has a number that is unclear. Write it as 1500, 1,500, 1.5k or 0.50.'
  return { kind: 'at most', unit, limit }
}

function amountIn({ rounds, showsCalls, usage }: Transcript, unit: Unit): number | undefined {
  if (unit === 'calls') return showsCalls ? callsOf(rounds).length : undefined
  return unit === 'tokens' ? totalTokens(usage) : unit === 'dollars' ? usage?.cost : usage?.seconds
}

const MISSING: Record<Unit, string> = {
  calls: 'This recording is plain text, which cannot show calls. Import a transcript that has its tool calls',
  tokens: 'This recording does not count the tokens of the whole trial. Record it with an agent that reports them',
  dollars:
    'This recording does not give the cost of the whole trial. Record it with an agent that does, or limit tokens',
  seconds: 'This recording does not say how long the trial took. Record it live',
}

function describe(amount: number, unit: Unit): string {
  const number = amount.toLocaleString('en-US', { maximumFractionDigits: 6 })
  if (unit === 'dollars') return `$${number}`
  return `${number} ${unit === 'seconds' ? 's' : amount === 1 ? unit.slice(0, -1) : unit}`
}

function searchAtMost({ unit, limit }: AtMost, transcript: Transcript): Search {
  const amount = amountIn(transcript, unit)
  if (amount === undefined) return { state: 'error', problem: `${MISSING[unit]}, or remove the \`at most:\` check.` }
  const took = (): string => `the trial took ${describe(amount, unit)}`
  if (amount > limit) return { state: 'absent', closest: took }
  const doubt = unit === 'calls' && whyCallsMayBeMissing(transcript)
  if (!doubt) return { state: 'found', shown: took }
  const problem = `The calls cannot be counted, since ${doubt}. Import the whole run, or remove the \`at most:\` check.`
  return { state: 'error', problem }
}
