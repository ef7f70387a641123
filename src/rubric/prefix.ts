import { editDistance } from '../system/text/compare.ts'
import { singleSpaced } from '../system/text/shorten.ts'

const CHECK_KINDS = ['says', 'matches', 'calls', 'field'] as const
const KEYWORDS = [...CHECK_KINDS, 'known', 'hint'] as const
type Keyword = (typeof KEYWORDS)[number]

export type Prefix = { keyword: Keyword; never: boolean; body: string } | { typed: string; meant: string }

/** Words one edit away from a keyword that people write for their own sake. */
const ORDINARY = new Set(
  `days ways pays rays lays bays hays jays nays sans saws sags saps spays stays slays sways sys sas
   cells walls falls halls balls malls palls galls calms culls calfs
   batches patches watches catches latches hatches marches matched matcher mashes
   yield wield fiend filed fields know knows
   int hit lint mint pint tint dint hunt hilt hind hints`.split(/\s+/),
)
/** Ordinary words that are a slip when a pointer or a pattern follows. */
const SLIPS_BEFORE_SLASH = new Set(['fields', 'filed', 'matched', 'matcher'])
const NEGATION = /^(?:not?|(?:does|do|must|should) ?(?:not|n['’]?t)|!)$/

function resembled(word: string, body: string): Keyword | undefined {
  if (word === 'match') return 'matches'
  if (ORDINARY.has(word) && !(SLIPS_BEFORE_SLASH.has(word) && body.startsWith('/'))) return undefined
  return KEYWORDS.find((keyword) => Math.abs(keyword.length - word.length) <= 1 && editDistance(word, keyword) <= 1)
}

function meantBy(typed: string, body: string): string | undefined {
  const [, lead, word = typed] = /^(never(?=[a-z])|!|.+(?=[ _-]))[ _-]?(.+)$/.exec(typed) ?? []
  if (typed === 'never') return /^(?:says|matches|calls|field)\b/i.test(body) ? 'never says' : undefined
  const keyword = resembled(word, body)
  if (lead === undefined) return keyword
  const kind = CHECK_KINDS.find((candidate) => candidate === keyword)
  if (lead === 'never' && typed.startsWith('never ')) {
    return `never ${kind ?? CHECK_KINDS.find((candidate) => candidate[0] === word[0]) ?? 'says'}`
  }
  if (kind && (NEGATION.test(lead) || editDistance(lead, 'never') <= 1)) return `never ${kind}`
  return /^(?:always|must|should)$/.test(lead) ? kind : undefined
}

/** Reads what stands before a code span's colon: a keyword, a slip for one, or nothing of ours. */
export function readPrefix(span: string): Prefix | undefined {
  const colon = span.slice(0, 60).search(/[:：]/)
  const head = singleSpaced(span.slice(0, colon < 0 ? 60 : colon).normalize('NFKC')).toLowerCase()
  const colonless = /^never (?:says|matches|calls|field)(?= )/.exec(head)?.[0]
  if (colonless) return { typed: colonless, meant: colonless }
  if (colon < 0 || head.startsWith('\\')) return undefined
  const body = span.slice(colon + 1).trim()
  const kind = CHECK_KINDS.find((candidate) => head === `never ${candidate}`)
  const keyword = kind ?? KEYWORDS.find((candidate) => head === candidate)
  if (keyword) return { keyword, never: kind !== undefined, body }
  const meant = meantBy(head, body)
  return meant === undefined ? undefined : { typed: `${head}:`, meant }
}
