import { asShown } from '../../system/text/fold.ts'
import { runPattern } from '../../system/text/run-pattern.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { plainAnswer, type Transcript } from '../../transcript/transcript.ts'
import { answerTexts } from '../answer-json.ts'
import { examplesOf } from '../examples.ts'
import { hasMark, searchMarks } from '../hidden.ts'
import { foundAt, type Kind, lastAnswer, misread, type Search, type Written } from '../kind.ts'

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
  slipIn,
  doubt: (check, transcript, redact) => otherReading(check, transcript) ?? redacted(check, transcript, redact),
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

/** What other dialects mean, and JavaScript takes for plain characters without a word. */
const SLIPS: [RegExp, string][] = [
  [/\\[AZz]/, 'has \\A, \\Z or \\z, which JavaScript reads as letters. Write ^ or $.'],
  [
    /\\[QhRK]/,
    'has \\Q, \\h, \\R or \\K, which JavaScript reads as letters. Write \\s for a space, and escape each sign.',
  ],
  [/\[:[a-z]+:\]/, 'has a POSIX class, which JavaScript lacks. Write \\d, \\s, \\w or a range.'],
  [/(?<!\\)\{,\d+\}/, 'has {,N}, which JavaScript reads as text. Write {0,N}.'],
  [/\\b\p{Script=Han}|\p{Script=Han}\\b/u, 'has \\b beside Chinese, where JavaScript sees no word. Remove it.'],
  [/(?<!\\)\/[gimsu]*(?:, ?| or | and | \| )\//, 'holds several patterns. Write a check for each, or /one|other/.'],
]

function slipIn({ pattern, flags }: Matches): string | undefined {
  const source = pattern.replaceAll('\\\\', '')
  if (/\\(?:p|u)\{/i.test(source) && !/[uv]/.test(flags)) return 'needs the flag u for its \\p{…} or \\u{…}. Add it.'
  return SLIPS.find(([slip]) => slip.test(source))?.[1]
}

const PATTERN_MILLISECONDS = 1000
/** For a pattern that has run away once, and so has made the run red already. */
const SECOND_CHANCE_MILLISECONDS = 50

const runaways = new Set<string>()

function searchMatches({ pattern, flags: written, never }: Written<Matches>, { rounds }: Transcript): Search {
  // A sticky pattern would forbid only the answer's first words.
  const flags = never ? written.replace('y', '') : written
  const key = `${pattern}/${flags}`
  const answers = rounds.flatMap(answerTexts).filter(Boolean)
  for (const raw of new Set([...answers, ...answers.map(asShown)])) {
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

/** grep's `\|`, and the doubled backslash of a string. */
function otherReading(check: Written<Matches>, transcript: Transcript): Search | undefined {
  const pattern = check.pattern.replace(/\\(?=\\[dswb.])|(?<=[\p{L}\p{N}])\\(?=\|[\p{L}\p{N}])/giu, '')
  const written = `/${pattern}/${check.flags}`
  if (pattern === check.pattern || typeof readMatches(written) === 'string') return undefined
  if (searchMatches({ ...check, pattern }, transcript).state !== 'found') return undefined
  const remedy = `Write \`never matches: ${oneLine(written)}\`. For the sign itself, write [|] or [\\\\].`
  return misread('the answer matches it without its extra backslashes', remedy)
}

function redacted(check: Written<Matches>, { rounds }: Transcript, redact: readonly string[]): Search | undefined {
  const marked = rounds.flatMap(answerTexts).filter(hasMark)
  if (!marked.length) return undefined
  const isIn = (text: string): boolean => searchMatches(check, plainAnswer(text)).state === 'found'
  return searchMarks(marked, { examples: examplesOf(new RegExp(check.pattern, check.flags)), isIn }, redact)
}
