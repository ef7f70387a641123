import { answersTo, CAUSED_BY, CAUSES, carriesMeaning, ROOT_CAUSE, type Term, tokensOf } from './terms.ts'

/** Every word of a short claim must be there. A long one is seldom repeated whole, so a few words may differ. */
const SHORT_CLAIM = 9
const LONG_CLAIM_SLACK = 0.25
const LONGEST_GAP = 10

// Patterns over the parts that words play. See `Part`.
/** "The nightly import" and "tikv-1's disk" still name the import and the disk. */
const MODIFIERS = '(?:d?(?:[wn]-?){1,6}s)?(?:d|(?<=[ds])|)(?:(?<=[ds])(?:[wn]-?){0,2}(?<!-))?'
/** "Statistics on orders are stale" is still about the statistics. */
const ATTACHED = 'pd?[wn](?:[-s]?[wn](?:-w)?)?'

/** Verbs, adverbs and adjectives, by their endings. A long claim may have others for these. */
const SOFT = /(?:ing|ed|ly|ant|al|ive)$/
const NEW_CLAUSE = /[;|]|w,d?w+$|[&t,]d?w.*c|c.*[&t,]|w[&t]d?w+$/

export type Stretch = [start: number, end: number]

const OPPOSITES = [
  /^(?:increas|ris|rose|gr[eo]w|high|up$|more|rais|add|exceed|enabl|start|allow|succe|pass|gain)/i,
  /^(?:decreas|reduc|drop|f[ae]ll|low|down|less|declin|remov|delet|miss|disabl|stop|block|fail|los)/i,
]

export const shapeOf = (tokens: readonly Term[]): string => tokens.map(({ part }) => part).join('')

/** The claim, and the same the other way round: "B is due to A" for "A causes B", "the cause is A" for "A as the cause". */
export function wordingsOf(claim: readonly Term[]): Term[][] {
  const turned = claim.flatMap((token, at): Term[][] => {
    const [left, right] = [claim.slice(0, at), claim.slice(at + 1)]
    const subject = left.filter(({ part }) => part !== 'c')
    if (!left.some(carriesMeaning) || !right.length) return []
    if (token.part === '>')
      return [[...right, { ...token, key: token.key === CAUSES ? CAUSED_BY : CAUSES }, ...subject]]
    if (token.part === 'c' && (!isLong(claim) || claim.some(({ key }) => key === ROOT_CAUSE)))
      return [[...right, token, ...left]]
    if (isLong(claim) || token.part !== 'w' || !/\w(?:ed|s)$/.test(token.text)) return []
    return [
      right[0]?.key === 'by' ? [...right.slice(1), token, ...subject] : [...right, token, ...tokensOf('by'), ...left],
    ]
  })
  // "An expired certificate on the gateway" is "the certificate on the gateway expired".
  const fronted = [claim, ...turned].flatMap((wording) => {
    const at = wording.findIndex(
      ({ text }, i) => isDescriptive(text) && /^(?:.*c)?d?$/.test(shapeOf(wording.slice(0, i))),
    )
    return at < 0 ? [] : [[...wording.slice(0, at), ...wording.slice(at + 1), ...wording.slice(at, at + 1)]]
  })
  return [[...claim], ...turned, ...(isLong(claim) ? [] : fronted)]
}

function isDescriptive(word: string): boolean {
  return /^(?:\w{3,}ed|stale|slow|full|missing|high|low)$/i.test(word)
}

/** Whether what the statement has between two of the claim's words leaves them in the roles that the claim gives them. */
function keepsRoles(wanted: string, said: string, next: Term): boolean {
  const joint = wanted.replace(/[ds-]/g, '')
  const isVerb = next.part === '>' || /(?:ed|s)$/.test(next.text)
  const loose = /^[c:]?$/.test(joint)
    ? `(?:${ATTACHED})?[c:|]${next.part === 'n' ? 'p?' : ''}|${isVerb && !joint ? ATTACHED : ''}|s|-`
    : joint.replace(/\|/g, '\\|').replace(/,/g, ',?')
  return said === wanted || new RegExp(`^(?:${loose})${MODIFIERS}$`).test(said)
}

/** The stretches that hold every word of a claim in its order, with nothing between that changes their roles. */
function restatements(claim: readonly Term[], said: readonly Term[]): Stretch[] {
  const places = claim.flatMap((token, at) => (carriesMeaning(token) ? at : []))
  return said.flatMap((_, start): Stretch[] => {
    let end = start
    const isWhole = places.every((place, step) => {
      const wanted = shapeOf(claim.slice((places[step - 1] ?? place) + 1, place))
      const gap = said.slice(end, end + (step ? LONGEST_GAP : 1))
      const at = gap.findIndex(
        (token, i) => answersTo(token, claim[place]) && keepsRoles(wanted, shapeOf(gap.slice(0, i)), token),
      )
      end += at + 1
      return at >= 0
    })
    return isWhole && end > start ? [[start, end]] : []
  })
}

const placesOf = (word: Term | undefined, said: readonly Term[]): number[] =>
  said.flatMap((token, at) => (answersTo(token, word) ? at : []))

/** Whether two of a claim's words have changed places around a third. A phrase that only moves leaves no three in reverse. */
export function isSwapped(claim: readonly Term[], said: readonly Term[]): boolean {
  const places = claim.flatMap((word, at) => {
    const found = placesOf(word, said)
    const isInfinitive = word.key === 'to' && claim[at + 1]?.part !== 'n'
    return carriesMeaning(word) && !isInfinitive && found.length === 1 && placesOf(word, claim).length === 1
      ? found
      : []
  })
  return places.some(
    (at, i) => places.slice(0, i).some((left) => left > at) && places.slice(i + 1).some((right) => right < at),
  )
}

/** Whether a looser wording parts two neighbours by a clause, turns a verb round, or puts something else in a culprit's place. */
function shiftsRoles(claim: readonly Term[], said: readonly Term[]): boolean {
  const words = claim.filter(carriesMeaning)
  const strangers = (word: Term | undefined, way: number): Term[] =>
    placesOf(word, said)
      .flatMap(
        (at) =>
          (way > 0 ? said.slice(at + 1) : said.slice(0, at).reverse()).find(
            ({ part }) => !'dcm-'.includes(part) && (part !== 'p' || way > 0),
          ) ?? [],
      )
      .filter((token) => token.part === 'w' && !words.some((own) => answersTo(token, own)))
  const isEdge = (word?: Term): boolean =>
    !word || word.key === ROOT_CAUSE || ('>r'.includes(word.part) && word.key !== 'to')

  return words.some((word, i) => {
    const [before, after] = [words[i - 1], words[i + 1]]
    const joint = shapeOf(claim.slice(claim.indexOf(word) + 1, after && claim.indexOf(after)))
    const own = placesOf(word, said)
    if (own.length) {
      const gaps = own.flatMap((from) =>
        placesOf(after, said).map((to) => shapeOf(said.slice(Math.min(from, to) + 1, Math.max(from, to)))),
      )
      const isTurned =
        words[i + 2]?.part !== 'n' && own.every((at) => (said[at + 1]?.key === 'by') !== (after?.key === 'by'))
      // "The client of redis" and "the redis exporter" are other subjects than redis.
      const isOwned =
        !before &&
        own.every(
          (at) =>
            /wpd?$/.test(shapeOf(said.slice(0, at))) ||
            strangers(word, 1).some(
              (next) => next === said[at + 1] && answersTo(said[at + 2] ?? next, after) && !SOFT.test(next.text),
            ),
        )
      return (
        (!/[,;&to]/.test(joint) && gaps.length > 0 && gaps.every((gap) => NEW_CLAUSE.test(gap))) ||
        (/ed$/.test(word.text) && isTurned) ||
        isOwned
      )
    }
    const [left, right] = [strangers(before, 1), strangers(after, -1)]
    const isOpposed = OPPOSITES.some(
      (side, n) => side.test(word.text) && [...left, ...right].some(({ text }) => OPPOSITES[1 - n]?.test(text)),
    )
    const isNoun =
      !SOFT.test(word.text) && claim[claim.indexOf(word) - 1]?.part !== 'm' && (isEdge(before) || !/^d/.test(joint))
    const isReplaced = isEdge(before) || isEdge(after) || left.some((one) => right.includes(one))
    return (
      isOpposed ||
      (isNoun && isReplaced) ||
      (word.part === 'r' && /^(?:before|after|above|below|under)$/.test(word.key))
    )
  })
}

/** Where a statement says what a claim does. A short claim must be restated, and a long one nearly. */
export function stretchesOf(claim: readonly Term[], said: readonly Term[]): Stretch[] {
  if (!isLong(claim)) return restatements(claim, said)
  const words = claim.filter((token) => carriesMeaning(token) && token.part !== 'r')
  const missing = words.filter((word) => !placesOf(word, said).length)
  if (missing.length > words.length * LONG_CLAIM_SLACK || missing.some(({ exact }) => exact)) return []
  const held = words.flatMap((word) => placesOf(word, said))
  return isSwapped(claim, said) || shiftsRoles(claim, said) ? [] : [[Math.min(...held), Math.max(...held) + 1]]
}

export function isLong(claim: readonly Term[]): boolean {
  return claim.filter(({ part, text }) => 'wn'.includes(part) && /\w/.test(text)).length > SHORT_CLAIM
}

const OPENER =
  /(?:\b(?:i|we|logs?|metrics?|data|evidence|output|analysis|this) (?:\w+ )?(?:show|found|find|confirm|conclude|identif|indicate|mean|determine)\w*|\b(?:cause|problem|issue|conclusion|fix|solution|is) (?:is|was|to)|\b(?:recommend|suggest|propose|advise)\w*|\b(?:should|must|please|need to))(?: that| to)?$|(?:根因|原因|问题|结论)(?:是|为|在于)$|(?:显示|表明|发现|确认|建议|应该|需要)$/i
const NOT_THIS_ONE =
  /^(?:other|another|previous|former|wrong|false|fake|second\w*|apparent|initial|original|reported|obvious|likely|probable)$/i
/** They say what sort of thing was named, and name nothing else. */
const SORTS =
  /^(?:table|service|pod|node|host|job|container|instance|cluster|database|index|column|itself|here|again|today)$/i

/** Whether a stretch is a clause of its own. In "the client of redis crashed" and "redis errors", redis has another role. */
export function standsAlone(said: readonly Term[], [start, end]: Stretch): boolean {
  const shape = shapeOf(said)
  const opensAt = (at: number): boolean => {
    const lead = said
      .slice(Math.max(at - 6, 0), at)
      .map(({ text }) => text)
      .join(' ')
      .replace(/(?<=[^\w]) (?=[^\w])/g, '')
    return /(?:^|[,;:>]|(?<!t[^,;]*)&)(?:pn)?$/.test(shape.slice(0, at)) || OPENER.test(lead)
  }
  const begins = Array.from({ length: Math.min(start + 1, LONGEST_GAP) }, (_, back) => start - back).some((at) => {
    const between = said
      .slice(at, start)
      .filter(({ text }, i) => i > 0 || !/^(?:long|high|heavy|slow|excessive|i|we)$/i.test(text))
    return (
      opensAt(at) &&
      new RegExp(`^${MODIFIERS}$`).test(shapeOf(between)) &&
      !between.some(({ text }) => NOT_THIS_ONE.test(text))
    )
  })
  const rest = shape.slice(SORTS.test(said[end]?.text ?? '') ? end + 1 : end)
  // A verb after an aside belongs to the last word: "Root cause: redis, however, is fine".
  return begins && /^(?:$|[,;:&>prt!])/.test(rest) && !/^(?:(?:,[wn]*)*,?o|,[^,]*,c|[p&][dwn-]*c(?<!^&.*))/.test(rest)
}
