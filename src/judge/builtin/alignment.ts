import {
  answersTo,
  CAUSED_BY,
  CAUSES,
  carriesMeaning,
  ROOT_CAUSE,
  type Stretch,
  shapeOf,
  spell,
  type Term,
  tokensOf,
} from './terms.ts'

const SHORT_CLAIM = 9
const LONGEST_GAP = 10

// Patterns over the parts that words play. See `Part`.
/** "The nightly import" and "tikv-1's disk" still name the import and the disk. "The job hammering redis" names the job. */
const MODIFIERS = '(?:(?:d?(?:[wn]-?){1,6}s|d)(?:[wn](?:-w)?)?)?'
/** "Statistics on orders are stale" is still about the statistics. */
const ATTACHED = 'pd?[wn](?:[-s]?[wn](?:-w)?)?'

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
    ? `(?:${ATTACHED})?[c:|]${next.part === 'n' ? 'p?' : ''}|${isVerb && !joint ? ATTACHED : ''}|s|-${next.part === 'r' ? '|,' : ''}`
    : joint.replace(/\|/g, '\\|').replace(/,/g, ',?')
  return said === wanted || new RegExp(`^(?:${loose})${MODIFIERS}$`).test(said)
}

/** The stretches that hold every word of a claim in its order, with nothing between that changes their roles. */
export function restatements(claim: readonly Term[], said: readonly Term[]): Stretch[] {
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

/** A claim that denies something counts as short, since a "not" that moves denies something else. */
export function isLong(claim: readonly Term[]): boolean {
  return (
    !shapeOf(claim).includes('!') &&
    claim.filter(({ part, text }) => 'wn'.includes(part) && /\w/.test(text)).length > SHORT_CLAIM
  )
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
  const opensAt = (at: number): boolean =>
    /(?:^|[,;:>]|(?<!t[^,;]*)&)(?:pn)?$/.test(shape.slice(0, at)) || OPENER.test(spell(said.slice(0, at).slice(-6)))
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
