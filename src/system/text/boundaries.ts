// Where a word, a number or a time begins and ends in folded text.

/** How to read a comma between digits. */
export interface Cuts {
  /** Whether digits that could be one number or a list are a list. */
  inDoubtSplit?: boolean
  /** Whether the comma at this offset was full-width before folding. That one never groups thousands. */
  isChineseComma?: (at: number) => boolean
}

const WORD = /[\p{Script=Latin}\d_]/u
const REACH = 60

/** Offsets inside a timestamp where a part of it ends: around its T, and before its fraction or its Z. */
const TIMESTAMP_JOINT =
  /(?<=\d{4}-\d\d-\d\d)t\d\d:|(?<=\d{4}-\d\d-\d\dt)\d\d:|(?<=\d:\d\d:\d\d)[.,]\d|(?<=\d:\d\d(?:[.,]\d{1,9})?)(?:z|utc|gmt)\b/y

const HTTP_STATUS = /^(?:20[0-6]|30[1-478]|4(?:0\d|1[0-8]|2[2-9]|31|99)|50[0-47])$/
const NAMES_A_LIST = /(?:\b(?:codes?|status(?:es)?|http|ports?|p?ids?|stores|regions|nodes|shards)|码|端口)[ :=([]*$/
const COUNTS_SOMETHING =
  /^(?:\.\d| ?(?:(?:row|byte|key|record|request|line|op|token|time|second)s|[kmg]i?b|[mnμ]?s|[qrt]ps)\b|[行条次个元秒毫字])/

const OTHER_PLURAL = /^ (?!errors|responses|codes|statuses|across)[a-z]{3,}s\b/

/** Whether the digits around a comma are one number, as `1,200` is and `502,503` is not. */
function groupsThousands(text: string, comma: number, inDoubtSplit = false): boolean {
  const [before, after] = [text.slice(Math.max(0, comma - REACH), comma), text.slice(comma, comma + REACH)]
  const head = /(?:\d+,)*\d+$/.exec(before)?.[0] ?? ''
  const tail = /^(?:,\d+)+/.exec(after)?.[0] ?? ''
  const [lead, trail, digits] = [before.slice(0, -head.length), after.slice(tail.length), head + tail]
  if (/,0\d\d(?!\d)/.test(digits)) return true
  if (!/^\d{1,3}(?:,\d{3})+$/.test(digits) || /\d\.$/.test(lead)) return false
  if (/[$¥€£]$/.test(lead) || COUNTS_SOMETHING.test(trail)) return true
  if (/^\d\d?,/.test(digits)) return !/(?:\bports|端口)[ :=([]*$/.test(lead)
  const groups = digits.split(',')
  const areNeighbours = Math.max(...groups.map(Number)) - Math.min(...groups.map(Number)) <= 10
  const isList =
    (lead.endsWith('[') && trail.startsWith(']')) ||
    NAMES_A_LIST.test(lead) ||
    (!OTHER_PLURAL.test(trail) && (areNeighbours || groups.every((group) => HTTP_STATUS.test(group))))
  return !isList && !inDoubtSplit
}

function joinsDigits(text: string, at: number, { inDoubtSplit, isChineseComma }: Cuts): boolean {
  const mark = text[at]
  if ((mark !== '.' && mark !== ',') || at < 1 || !/^\d(?:\.\d|,\d{3}(?!\d))/.test(text.slice(at - 1, at + 5)))
    return false
  return mark === '.' || (groupsThousands(text, at, inDoubtSplit) && !isChineseComma?.(at))
}

/** Whether cutting the text at this offset would split a Latin word or a number such as `4.25` or `1,200`. */
export function cutsWord(text: string, at: number, cuts: Cuts): boolean {
  const isInside =
    (WORD.test(text.charAt(at - 1)) && WORD.test(text.charAt(at))) ||
    joinsDigits(text, at, cuts) ||
    joinsDigits(text, at - 1, cuts)
  TIMESTAMP_JOINT.lastIndex = at
  return isInside && !TIMESTAMP_JOINT.test(text)
}

/** Whether a time that stands at this offset is only the minutes and seconds of another, or its offset from UTC. */
export function isPartOfTime(text: string, at: number, phrase: string): boolean {
  if (!/^\d\d:\d\d/.test(phrase)) return false
  const before = text.slice(Math.max(0, at - REACH), at)
  const isOffset = /(?:\d:\d\d(?:\.\d+)? ?|utc|gmt)\+$/.test(before)
  // After a minus, a time that is not on the hour is more likely the end of a range.
  const isWestern =
    /\dt\d\d:\d\d:\d\d(?:\.\d+)?-$/.test(before) && /^(?:0\d|1[0-2]):00(?!:)/.test(text.slice(at, at + 6))
  return isOffset || isWestern || /(?:^|[^\w.-]|\dt|:\d\d-)[0-2]?\d:$/.test(before)
}
