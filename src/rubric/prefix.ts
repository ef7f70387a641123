import { editDistance } from '../system/text/compare.ts'
import { singleSpaced } from '../system/text/shorten.ts'
import type { Kind } from './kind.ts'

type Keyword = Pick<Kind<{ kind: string }>, 'prefix' | 'ordinaryWords' | 'isSlip'>

type Prefix = { keyword: string; never: boolean; body: string } | { meant: string }

/** Keywords that are no checks, and so take no `never`. */
const MARKS: Keyword[] = [
  { prefix: 'known', ordinaryWords: 'know knows' },
  { prefix: 'hint', ordinaryWords: 'int hit lint mint pint tint dint hunt hilt hind hints' },
]
const NEGATION = /^(?:not?|(?:does|do|must|should) ?(?:not|n['’]?t)|!)$/

/** Makes the reader of what stands before a code span's colon: a keyword, a slip for one, or nothing of ours. */
export function prefixReader(checkKinds: readonly Keyword[]): (span: string) => Prefix | undefined {
  const all = [...checkKinds, ...MARKS]
  const kinds = checkKinds.map(({ prefix }) => prefix)
  const keywords = all.map(({ prefix }) => prefix)
  // `at cost` is prose, so a prefix of two words names its own slips.
  const words = keywords.filter((keyword) => !keyword.includes(' '))
  const ordinary = new Set(all.flatMap(({ ordinaryWords }) => ordinaryWords.split(' ')))
  const startsWithKind = new RegExp(`^(?:${kinds.join('|')})\\b`, 'i')

  function resembled(word: string, body: string): string | undefined {
    const slip = all.find((keyword) => keyword.isSlip?.(word, body))
    if (slip || ordinary.has(word)) return slip?.prefix
    return words.find((keyword) => Math.abs(keyword.length - word.length) <= 1 && editDistance(word, keyword) <= 1)
  }

  function meantBy(typed: string, body: string): string | undefined {
    // A prefix of two words, such as `loads skill`, is split from its lead as one word.
    const closed = typed.replace(/(loads?)[ _-](?=sk)/, '$1')
    const [, lead, word = closed] = /^(never(?=[a-z])|!|.+(?=[ _-]))[ _-]?(.+)$/.exec(closed) ?? []
    if (typed === 'never') return startsWithKind.test(body) ? 'never says' : undefined
    const whole = checkKinds.find((kind) => kind.prefix.includes(' ') && kind.isSlip?.(typed, body))
    if (whole) return whole.prefix
    const keyword = resembled(word, body)
    if (lead === undefined) return keyword
    const kind = kinds.find((candidate) => candidate === keyword)
    if (lead === 'never' && typed.startsWith('never ')) {
      return `never ${kind ?? kinds.find((candidate) => candidate[0] === word[0] && candidate !== 'at most') ?? 'says'}`
    }
    if (kind && (NEGATION.test(lead) || editDistance(lead, 'never') <= 1)) return `never ${kind}`
    return /^(?:always|must|should)$/.test(lead) ? kind : undefined
  }

  return (span) => {
    const colon = span.slice(0, 60).search(/[:：]/)
    const head = singleSpaced(span.slice(0, colon < 0 ? 60 : colon).normalize('NFKC')).toLowerCase()
    const colonless = kinds.find((kind) => head.startsWith(`never ${kind} `))
    if (colonless) return { meant: `never ${colonless}` }
    if (colon < 0 || head.startsWith('\\')) return undefined
    const body = span.slice(colon + 1).trim()
    const kind = kinds.find((candidate) => head === `never ${candidate}`)
    const keyword = kind ?? keywords.find((candidate) => head === candidate)
    if (keyword) return { keyword, never: kind !== undefined, body }
    const meant = meantBy(head, body)
    return meant === undefined ? undefined : { meant }
  }
}
