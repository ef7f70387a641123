// A long statement of general fact is seldom repeated word for word. This is what may differ while every role stays the same.
import { answersTo, carriesMeaning, lacking, ROOT_CAUSE, type Stretch, shapeOf, type Term } from './terms.ts'

const SLACK = 0.25
/** Verbs, adverbs and adjectives, by their endings. A culprit is seldom one of these. */
const SOFT = /(?:ing|ed|ly|ant|al|ive)$/
const NEW_CLAUSE = /[;|]|w[,&t]d?w+$|[&t,]d?w.*c|c.*[&t,]/
const OPPOSITES = [
  /^(?:increas|ris|rose|gr[eo]w|high|up$|more|rais|add|exceed|enabl|start|allow|succe|pass|gain|before|above|over$)/i,
  /^(?:decreas|reduc|drop|f[ae]ll|low|down|less|declin|remov|delet|miss|disabl|stop|block|fail|los|after|below|under$)/i,
]

const INCIDENT = [
  // A cause or a recommendation.
  /\b(?:caus\w+|because|due to|culprit|blam\w+|attribut\w+|trigger\w*|le(?:d|ads?) to|result\w*|should|must|needs?|fix\w*|mitigat\w+|roll\w*)\b/i,
  // A fault or a state.
  /\b(?:is|was|are|were|been|became|got|err|fail|fault|crash|outage|incident|alert|time[ds]? ?out|latenc|slow|stuck|stale|leak|lock|exhaust|expir|reject|restart|kill|evict|throttl|spik|oom|lag)(?:s|e[ds]?|ors?|ure|ing|ion|y)?\b/i,
  // A part of a system.
  /\b(?:pod|node|host|server|service|cluster|container|database|table|index|quer(?:y|ie)|disk|volume|memory|cpu|cache|queue|broker|network|dns|certificate|token|request|connection|traffic|job|worker|replica|deploy|config|log|metric|file|api|endpoint|port|namespace|secret|version|build|test)(?:s|e[ds]|ment|uration)?\b/i,
  // An identifier.
  /`|\w_\w|[a-z]-\d|[a-z]{2}[./:][a-z]{2}|[a-z][A-Z]|\d:\d/,
]

/** In a claim about an incident one word decides, as "expired" for "revoked" does, so none may differ. */
export function isAboutIncident(claim: string): boolean {
  return INCIDENT.some((pattern) => pattern.test(claim))
}

function placesOf(word: Term | undefined, said: readonly Term[]): number[] {
  return said.flatMap((token, at) => (answersTo(token, word) ? at : []))
}

/** Whether two of a claim's words have changed places around a third. A phrase that only moves leaves no three in reverse. */
export function isSwapped(claim: readonly Term[], said: readonly Term[]): boolean {
  const places = claim
    .filter((word, at) => carriesMeaning(word) && (word.key !== 'to' || claim[at + 1]?.part === 'n'))
    .filter((word) => placesOf(word, said).length === 1 && placesOf(word, claim).length === 1)
    .flatMap((word) => placesOf(word, said))
  return places.some((at, i) => Math.max(...places.slice(0, i)) > at && Math.min(...places.slice(i + 1)) < at)
}

/** The stretch that holds most of a claim's words, and all of its names and figures, unless one has another role there. */
export function rewordings(claim: readonly Term[], said: readonly Term[]): Stretch[] {
  const words = claim.filter(carriesMeaning)
  const counted = words.filter(({ part }) => part !== 'r')
  const missing = lacking(counted, said)
  if (missing.length > counted.length * SLACK || missing.some(({ exact }) => exact) || isSwapped(claim, said)) return []

  const beside = (word: Term | undefined, way: 1 | -1): Term[] =>
    placesOf(word, said).flatMap(
      (at) => (way > 0 ? said.slice(at + 1) : said.slice(0, at).reverse()).find(carriesMeaning) ?? [],
    )
  const isEdge = (word?: Term): boolean =>
    !word || word.key === ROOT_CAUSE || ('>r'.includes(word.part) && word.key !== 'to')

  const hasOtherRole = words.some((word, i) => {
    const [before, after] = [words[i - 1], words[i + 1]]
    const joint = shapeOf(claim.slice(claim.indexOf(word) + 1, after && claim.indexOf(after)))
    const [own, next] = [placesOf(word, said), placesOf(after, said)]
    if (!own.length) {
      const [left, right] = [lacking(beside(before, 1), words), lacking(beside(after, -1), words)]
      const opposite = OPPOSITES[1 - OPPOSITES.findIndex((side) => side.test(word.text))]
      const isVerb =
        SOFT.test(word.text) || claim[claim.indexOf(word) - 1]?.part === 'm' || (!isEdge(before) && joint[0] === 'd')
      const isReplaced =
        !before ||
        !after ||
        left.some((one) => isEdge(before) || right.includes(one)) ||
        (isEdge(after) && right.length > 0)
      return (
        (word.part === 'w' && !isVerb && isReplaced) || [...left, ...right].some(({ text }) => opposite?.test(text))
      )
    }
    const gaps = own.flatMap((from) =>
      next.map((to) => shapeOf(said.slice(Math.min(from, to) + 1, Math.max(from, to)))),
    )
    const isParted = !/[,;&to]/.test(joint) && gaps.length > 0 && gaps.every((gap) => NEW_CLAUSE.test(gap))
    const isBy = own.some((at) => said[at + 1]?.key === 'by')
    const isTurned = /ed$/.test(word.text) && words[i + 2]?.part !== 'n' && isBy !== (after?.key === 'by')
    // "The client of redis" and "the redis exporter" are other subjects than redis.
    const isPart = (at: number): boolean =>
      /wpd?$/.test(shapeOf(said.slice(0, at))) ||
      (next.includes(at + 2) && said[at + 1]?.part === 'w' && !SOFT.test(said[at + 1]?.text ?? ''))
    return isParted || isTurned || (!before && own.every(isPart))
  })
  const held = counted.flatMap((word) => placesOf(word, said))
  return hasOtherRole ? [] : [[Math.min(...held), Math.max(...held) + 1]]
}
