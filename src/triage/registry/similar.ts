import { foldCharacters } from '../../system/text/fold.ts'
import type { Entry } from './entries.ts'

type Issue = Pick<Entry, 'id' | 'title' | 'affects'>

/** Titles at least this alike are linked. docs/figures.md has the measured rates. */
export const SIMILAR = 0.3
const MOST_LINKS = 3

const UNSPACED = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+)/u
const FILLER = new Set(
  'a an and are as at be by for from in is it of on or the to when with fail fails failed error'.split(' '),
)

const stem = (word: string): string => word.replace(/(?<=\p{L}{3})(?:ing|ed|es|e|(?<!s)s)$/u, '')

function pairsOf(run: string): string[] {
  const characters = [...run]
  return characters.length > 1 ? characters.slice(1).map((next, index) => characters[index] + next) : characters
}

/** Stemmed words and, in scripts that have no spaces, pairs of characters. */
function termsOf(title: string): Set<string> {
  const runs = foldCharacters(title.slice(0, 400)).split(UNSPACED)
  const words = (run: string): string[] => (run.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).filter((word) => !FILLER.has(word))
  return new Set(runs.flatMap((run, index) => (index % 2 ? pairsOf(run) : words(run).map(stem))))
}

const cosine = (shared: number, a: number, b: number): number => shared && shared / Math.sqrt(a * b)

/** From 0, for titles that share no term, to 1. */
export function similarity(a: string, b: string): number {
  const [ours, theirs] = [termsOf(a), termsOf(b)]
  return cosine([...ours].filter((term) => theirs.has(term)).length, ours.size, theirs.size)
}

function placesOf({ affects }: Issue): string[] {
  return affects.filter(({ skill, file }) => skill && file).map(({ skill, file }) => `${skill}\n${file}`)
}

/** Issues by the terms of their titles and by the files that they affect. */
export class IssueIndex {
  readonly #issues: { id: string; size: number }[] = []
  readonly #byTerm = new Map<string, number[]>()
  readonly #byPlace = new Map<string, string[]>()

  constructor(issues: readonly Issue[]) {
    for (const issue of issues) if (issue.id) this.add(issue)
  }

  add(issue: Issue): void {
    const terms = termsOf(issue.title)
    const at = this.#issues.push({ id: issue.id, size: terms.size }) - 1
    for (const term of terms) if (!this.#byTerm.get(term)?.push(at)) this.#byTerm.set(term, [at])
    for (const place of placesOf(issue)) {
      this.#byPlace.set(place, [issue.id, ...(this.#byPlace.get(place) ?? [])].slice(0, MOST_LINKS))
    }
  }

  /** The most similar titles first, then the latest issues in the same skill and file. */
  possibleDuplicates(issue: Issue): string[] {
    const terms = termsOf(issue.title)
    const shared = new Uint16Array(this.#issues.length)
    for (const term of terms) for (const at of this.#byTerm.get(term) ?? []) shared[at] = (shared[at] ?? 0) + 1
    let best: { id: string; score: number }[] = []
    this.#issues.forEach(({ id, size }, at) => {
      const score = cosine(shared[at] ?? 0, terms.size, size)
      if (score < SIMILAR || score <= (best[MOST_LINKS - 1]?.score ?? 0)) return
      best = [...best, { id, score }].sort((a, b) => b.score - a.score).slice(0, MOST_LINKS)
    })
    const neighbours = placesOf(issue).flatMap((place) => this.#byPlace.get(place) ?? [])
    return [...new Set([...best.map(({ id }) => id), ...neighbours])].slice(0, MOST_LINKS)
  }
}
