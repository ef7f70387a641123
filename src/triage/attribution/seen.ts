import { type Check, evaluateCheck } from '../../rubric/check.ts'
import { literally } from '../../rubric/readings.ts'
import { plainAnswer } from '../../transcript/transcript.ts'
import { clausesOf, quotationsIn } from './expectations.ts'
import { mayEcho, type Observation, type Observed } from './observations.ts'
import { SYMPTOMS } from './vocabulary.ts'
import { has, stemmed, type Term, termsOf } from './words.ts'

/** A line of a result that shows what was expected. */
export interface Sight {
  observation: Observation
  line: string
  /** The text in it that a quotation must keep. */
  hit: string
}

const ALARMS = /error|fatal|panic|fail|warn|denied|refused|错误|失败/i
const DENIES = /\b(?:not|no|never|without|neither)\b|n't\b|没有|并未|未发生/i
const NOTHING_THERE = /^\w*["']?\s*[:=]?\s*["']?(?:false|0|none|null)\b(?![./])/i
/** A comment in code and an alert's rule name a fault that may never have happened, and a series at 0 denies one. */
const SHOWS_NO_FAULT = /^(?:\d+[\t→:]\s*)?(?:\/\/ |\/\* |(?:- )?(?:expr|alert): )|^[\w:]+\{.*\} 0$/
/** Code that handles an error names it too. */
const HANDLES_IT = /^(?:\d+[\t→:]\s*)?(?:\} else )?(?:if|elif|case|except|catch)\b.*[{:]$/
const MOST_CANDIDATES = 2000

/** The line that says most of what is expected. Of equals it is the first, and one that the agent saw itself. */
function best(sights: Sight[], terms: readonly Term[]): Sight | undefined {
  const ranked = sights.slice(0, MOST_CANDIDATES).map((sight) => {
    const line = stemmed(sight.line)
    const shared = terms.filter((term) => has(line, term)).length
    return { sight, rank: shared + Number(ALARMS.test(sight.line)) / 2 - (sight.observation.call.subagent ? 100 : 0) }
  })
  return ranked.sort((a, b) => b.rank - a.rank)[0]?.sight
}

function linesWith({ observations }: Observed, pattern: RegExp): Sight[] {
  const sights: Sight[] = []
  for (const observation of observations) {
    for (const line of observation.lines) {
      const hit = pattern.exec(line)?.[0]
      if (hit) sights.push({ observation, line, hit })
    }
  }
  return sights
}

/** Not the call's own arguments, and not a flag that is off, as in `OOMKilled: false`. */
function isShown({ observation, line, hit }: Sight): boolean {
  const at = line.indexOf(hit)
  if (NOTHING_THERE.test(line.slice(at + hit.length)) || /\b(?:no|not|0) $/i.test(line.slice(0, at))) return false
  return !(has(observation.asked, { key: stemmed(hit).trim() }) && mayEcho(observation, line))
}

/** One everyday word, or a small number, is in some line of any incident. */
function isTelling(text: string): boolean {
  const terms = termsOf(text)
  return (
    terms.length > 1 ||
    terms.some(({ kind, key }) => kind !== 'common' && key.length > (/\p{sc=Han}/u.test(key) ? 1 : 2))
  )
}

function linesSaying(observed: Observed, text: string): Sight[] {
  const words = text.trim().split(/\s+/).map(literally).join('\\s*')
  return isTelling(text)
    ? linesWith(observed, new RegExp(`(?<![a-z\\d])(?<!\\d\\.)${words}(?![a-z\\d]|\\.\\d)`, 'i'))
    : []
}

function linesMatching({ observations }: Observed, check: Check & { kind: 'matches' }): Sight[] {
  return observations.flatMap((observation) => {
    // The check runs first, because it stops a pattern that runs away.
    const { quote } = evaluateCheck(check, plainAnswer(observation.lines.join('\n') || '.'), 1)
    const line = quote && observation.lines.find((one) => one.includes(quote))
    const hit = line && new RegExp(check.pattern, check.flags).exec(quote)?.[0]
    return hit && isTelling(hit) ? [{ observation, line, hit }] : []
  })
}

/** Where a result holds the very text that a check wanted of the answer. */
export function sightOfCheck(observed: Observed, check: Check, prose: string): Sight | undefined {
  const text =
    check.kind === 'says' ? check.text : check.kind === 'field' && check.value?.type === 'text' && check.value.text
  const sights = check.kind === 'matches' ? linesMatching(observed, check) : text ? linesSaying(observed, text) : []
  return best(sights.filter(isShown), termsOf(prose))
}

function byQuotation(observed: Observed, text: string): Sight[] {
  return quotationsIn(text)
    .filter((quoted) => /\S\s+\S|\p{sc=Han}{4}/u.test(quoted))
    .filter((quoted) => !termsOf(quoted).every((term) => has(observed.said, term)))
    .flatMap((quoted) => linesSaying(observed, quoted))
    .filter(isShown)
}

function bySymptom(observed: Observed, clause: string): Sight[] {
  const names = termsOf(clause).filter(({ kind }) => kind === 'name')
  return SYMPTOMS.flatMap(({ said, printed }) => {
    const wording = printed.exec(clause) ?? said.exec(clause)
    // A denial within the wording, as in "could not resolve", is the symptom itself.
    if (!wording || DENIES.test(clause.slice(0, wording.index).replace(/(?:could|did|can) ?$/, ''))) return []
    if (/\b(?:was|is|were|are)(?: not|n't| never) (?:full|exhausted|expired)/.test(wording[0])) return []
    if (said.test(observed.answer) || printed.test(observed.answer)) return []
    // The same fault in another component is not this one.
    const subjects = names.filter(({ written }) => !said.test(written) && !printed.test(written))
    return linesWith(observed, printed)
      .slice(0, MOST_CANDIDATES)
      .filter(isShown)
      .filter(({ observation, line }) => {
        if (SHOWS_NO_FAULT.test(line) || HANDLES_IT.test(line)) return false
        const about = observation.asked + stemmed(line)
        return !subjects.length || subjects.some((name) => has(about, name)) || !namesIn(line).length
      })
  })
}

/** Names such as `redis-0`. */
const namesIn = (line: string): Term[] => termsOf(line).filter(({ written }) => /^[a-z]+-[a-z\d-]*\d/.test(written))

const GOES_WRONG = /\b(?:fail|error|cannot|unable|not\b|broke|missing|lost|reject|wrong)|n't\b|失败|无法|错误/i
const WENT_WRONG =
  /fail|err|fatal|panic|warn|denied|refused|unable|missing|lost|reject|invalid|not\b|\bno\b|n't\b|false|失败|无法|错误|异常/i
/** Its value is nothing, or it is a row of conditions such as `DiskPressure False`. */
const IS_OFF = /[:=]\s*"?(?:false|0 ?(?:m?s|seconds|bytes)?|<?none>?|null)"?,?$|^\w+(?:Pressure|Unavailable)\s+False\s/i

/** "Pulling the image failed" has nearly all the words of a line that tells of a pull which worked. */
function contradicts(line: string, clause: string): boolean {
  if (IS_OFF.test(line) && !/\b(?:false|0|none|null|no|not|off|disabled)\b/i.test(clause)) return true
  return GOES_WRONG.test(clause) && !WENT_WRONG.test(line)
}

/** A small number is in most lines, so it counts only beside the word that it has in the clause. */
function hasFigure(text: string, figure: Term, terms: readonly Term[]): boolean {
  if (figure.key.length > 1) return has(text, figure)
  const at = terms.indexOf(figure)
  return [terms[at - 1], terms[at + 1]].some(
    (word) =>
      word && (has(text, { key: `${word.key} ${figure.key}` }) || has(text, { key: `${figure.key} ${word.key}` })),
  )
}

/** A line with most of a clause's words, of which the answer lacks the telling ones. Figures and names must agree. */
function byWords(observed: Observed, clause: string): Sight[] {
  const terms = termsOf(clause)
  const unsaid = terms.filter((term) => !has(observed.said, term) && !has(observed.told, term))
  const telling = unsaid.filter(({ kind }) => kind !== 'common')
  if (terms.length < 2 || !telling.length || unsaid.length * 3 < terms.length) return []
  const figures = terms.filter(({ kind }) => kind === 'figure')
  // "The level is debug" is not shown by a line that gives another level.
  const value = termsOf(/(?:\b(?:is|was|are|were|set to|changed to)\b|[是为])(.*)/.exec(clause)?.[1] ?? '').find(
    ({ kind, written }) => kind !== 'common' && !/(?:ed|ing|stuck)$/.test(written),
  )
  const starts = telling.map(({ key }) => literally(key.split(' ').sort((a, b) => b.length - a.length)[0] ?? key))
  return linesWith(observed, new RegExp(starts.join('|'), 'i'))
    .slice(0, MOST_CANDIDATES)
    .filter(({ observation, line }) => {
      if (contradicts(line, clause) || SHOWS_NO_FAULT.test(line)) return false
      const text = stemmed(line)
      if (value && !has(text, value)) return false
      const isNews = (term: Term): boolean =>
        has(text, term) && !(has(observation.asked, term) && mayEcho(observation, line))
      const news = unsaid.filter(isNews)
      const shared = terms.filter((term) => has(text, term))
      // What the call asked about is the subject of each of its lines.
      const covered = terms.filter((term) => has(text, term) || has(observation.asked, term))
      // As in `hostPort: 9100`, which needs no other word.
      const isSetting =
        news.some(({ kind }) => kind === 'name') && news.some(({ kind, key }) => kind === 'figure' && key.length > 2)
      if (isSetting && figures.every((figure) => has(text, figure))) return true
      return (
        shared.length >= 2 &&
        (news.length >= 2 || shared.length >= Math.min(3, terms.length)) &&
        news.some(({ kind }) => kind !== 'common') &&
        (!namesIn(line).length || namesIn(clause).every((name) => has(text + observation.asked, name))) &&
        covered.length * 5 >= terms.length * 3 &&
        unsaid.filter((term) => covered.includes(term)).length * 3 >= unsaid.length * 2 &&
        (!figures.length || figures.some((figure) => hasFigure(text, figure, terms)))
      )
    })
}

/** Where a result shows what a sentence states, and the answer does not. */
export function sightOfProse(observed: Observed, text: string): Sight | undefined {
  const terms = termsOf(text)
  // An answer with all of a sentence's names and figures most likely states it in other words.
  const particulars = terms.filter(({ kind }) => kind === 'name' || kind === 'figure')
  const clauses = particulars.length > 2 && particulars.every((term) => has(observed.said, term)) ? [] : clausesOf(text)
  const isUnused = ({ line }: Sight): boolean =>
    !SYMPTOMS.some(({ said, printed }) => printed.test(line) && said.test(observed.answer))
  return (
    best(byQuotation(observed, text), terms) ??
    best(
      clauses.flatMap((clause) => bySymptom(observed, clause)),
      terms,
    ) ??
    best(clauses.flatMap((clause) => byWords(observed, clause)).filter(isUnused), terms)
  )
}
