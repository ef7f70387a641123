import { runPattern } from '../../system/text/run-pattern.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { answerText, plainAnswer, type Transcript } from '../../transcript/transcript.ts'
import { foundAt, type Kind, lastAnswer, type Search, type Written } from '../kind.ts'

export interface Matches {
  kind: 'matches'
  pattern: string
  flags: string
}

export const matches: Kind<Matches> = {
  prefix: 'matches',
  about: 'answer',
  ordinaryWords: 'batches patches watches catches latches hatches marches matched matcher mashes',
  isSlip: (word, body) => word === 'match' || (/^matche[dr]$/.test(word) && body.startsWith('/')),
  read: readMatches,
  search: searchMatches,
  isGivenAwayBy: (check, text) => searchMatches(check, plainAnswer(text)).state === 'found',
}

function readMatches(body: string): Matches | string {
  const end = body.lastIndexOf('/')
  const pattern = body.slice(1, end)
  const flags = body.slice(end + 1)
  if (!body.startsWith('/') || end < 2) return 'needs a pattern between slashes. Write it as `matches: /full ?scan/i`.'
  try {
    new RegExp(pattern, flags)
  } catch (error) {
    const reason = oneLine(String(error).split(': ').at(-1) ?? '', 100)
    return `is not a JavaScript pattern (${reason}). Correct it, or use \`says:\` for plain text.`
  }
  return { kind: 'matches', pattern, flags }
}

const PATTERN_MILLISECONDS = 1000
/** For a pattern that has run away once, and so has made the run red already. */
const SECOND_CHANCE_MILLISECONDS = 50

const runaways = new Set<string>()

function searchMatches({ pattern, flags }: Written<Matches>, { rounds }: Transcript): Search {
  const key = `${pattern}/${flags}`
  for (const raw of rounds.map(answerText).filter(Boolean)) {
    const run = (): RegExpExecArray | null => new RegExp(pattern, flags).exec(raw)
    try {
      const match = runPattern(pattern, raw, runaways.has(key) ? SECOND_CHANCE_MILLISECONDS : PATTERN_MILLISECONDS, run)
      if (match) return foundAt(raw, { start: match.index, end: match.index + match[0].length })
    } catch {
      runaways.add(key)
      const problem = `The pattern /${oneLine(pattern, 100)}/ ran away and was stopped. Simplify it: avoid a repeat inside a repeat, as in (a+)+, and a leading .*`
      return { state: 'error', problem }
    }
  }
  return { state: 'absent', closest: () => lastAnswer(rounds) }
}
