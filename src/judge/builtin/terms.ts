/**
 * The part that a word plays, as one character, so that a run of words can be matched by a pattern. A word (w), figure (n),
 * direction (r), negation (!) or causal link (>) carries meaning. The others, in `JOINERS`, only join those.
 */
export type Part = 'w' | 'n' | '!' | '>' | '-' | Exclude<keyof typeof JOINERS, 'filler'>

/** A word or a mark, in the form in which it is compared. */
export interface Term {
  key: string
  /** As it was written. */
  text: string
  part: Part
  /** An identifier, a name or a number: nothing else can stand in for it. */
  exact: boolean
}

export const [ROOT_CAUSE, CAUSES, CAUSED_BY] = ['root cause', 'causes', 'caused by']

/** Any wording of one of these serves for any other. */
const PHRASES = [
  [
    CAUSED_BY,
    '>',
    /\b(?:because(?: of)?|due to|(?:caused|triggered|driven) by|(?:result(?:s|ed|ing)?|stem(?:s|med)?) from)\b|是?因为|是?由于|源于/,
  ],
  [
    ROOT_CAUSE,
    'w',
    /(?:\b(?:root|real|actual|underlying)[ _-]|(?<=\bthe |^\W{0,8}))(?:cause|culprit)\b|根本原因|根因|(?<![他个要])原因/,
  ],
  [
    CAUSES,
    '>',
    /\b(?:caus(?:e[sd]?|ing)|l(?:eads?|ed|eading) to|result(?:s|ed|ing)? in|trigger(?:s|ed|ing))\b|导致|造成|引起|引发/,
  ],
  ['not', '!', /\b(?:(?:can|won)['’]t|cannot|not|no|never|rather than|instead of)\b|n['’]t\b|并非|而非|没有/],
] as const

const JOINERS = {
  filler:
    'also just very actually really indeed clearly definitely completely fully currently now still already about around approximately roughly has have had having do does did been 了 着 已 已经 都 也 就 约 存在 出现 发生 进行',
  d: 'a an the this these those its their our your my all some each both 该 这 这个 一个 其',
  p: 'of in on at for with within across per via during 在 于 对 上 中',
  r: 'from to by into onto before after above below over under than against until 被 把 从 到 至 比',
  c: 'is are was were be as = 是 为 就是 在于',
  m: 'will would shall should must can 将 会',
  s: "'s ’s 的",
  t: 'that which who whom whose where when',
  '&': 'and 和 与 及 以及 并 并且 且 、',
  o: 'or / 或 或者',
  ',': ', ( ) — – .',
  ';': '; but while whereas although though however yet so therefore 。 但 但是 而 而是 所以 因此',
  ':': ':',
  '|': '|',
}
const PARTS = new Map(
  Object.entries(JOINERS).flatMap(([part, words]) => words.split(' ').map((word) => [word, part as Part | 'filler'])),
)

const UNITS: Record<string, readonly [unit: string, factor: number]> = Object.fromEntries(
  (
    [
      ['ms millisecond milliseconds 毫秒', 'ms', 1],
      ['s sec secs second seconds 秒', 'ms', 1e3],
      ['min mins minute minutes 分钟', 'ms', 6e4],
      ['h hr hour hours 小时', 'ms', 36e5],
      ['day days 天', 'ms', 864e5],
      ['% percent', '%', 1],
      ['k thousand', '', 1e3],
      ['万', '', 1e4],
      ['million', '', 1e6],
      ['亿', '', 1e8],
      ['billion', '', 1e9],
      ['ki kib', 'ki', 1],
      ['mi mib', 'ki', 2 ** 10],
      ['gi gib', 'ki', 2 ** 20],
      ['kb', 'kb', 1],
      ['mb', 'kb', 1e3],
      ['gb', 'kb', 1e6],
      ['tb', 'kb', 1e9],
    ] as const
  ).flatMap(([names, unit, factor]) => names.split(' ').map((name) => [name, [unit, factor]])),
)

const UNIT = Object.keys(UNITS)
  .sort((a, b) => b.length - a.length)
  .join('|')
const PHRASE = new RegExp(PHRASES.map(([, , { source }]) => `(${source})`).join('|'), 'gi')
const TOKEN = new RegExp(
  String.raw`(-?\d(?:,?\d){0,20}(?:\.\d{1,9})?)(?:[ -]?(${UNIT}))?(?![a-z\d_]|[.:-]\d)|([\u3400-\u9fff]{1,200})|['’]s\b|[a-z\d_À-ɏЀ-ӿ]+(?:(?:[.-]|:(?=\d))[a-z\d_À-ɏЀ-ӿ]+)*|[,.;:|()—–=/。、<>≠→←\x60]| - `,
  'gi',
)

let segmenter: Intl.Segmenter | undefined

function stem(word: string): string {
  if (word.length < 4) return word
  const root = word.replace(/(?:ies|ied)$/, 'y').replace(/(?<![su])s$/, '')
  const bare = root.replace(/(?<=...)(?:ing|ed|ion|ment|ure|ly)$/, '').replace(/e$/, '')
  return bare.replace(/(.)\1$/, '$1')
}

/** The words and marks of a text, in order. */
export function tokensOf(text: string): Term[] {
  const normal = text
    .normalize('NFKC')
    .replace(/\*+|(?<!\w)_+|_+(?!\w)|\[[\d, ]+\]/g, '')
    .replace(/\s+/g, ' ')
  const tokens: Term[] = []
  let inCode = false
  normal.split(PHRASE).forEach((piece: string | undefined, index) => {
    const phrase = PHRASES[(index % (PHRASES.length + 1)) - 1]
    if (piece && phrase) tokens.push({ key: phrase[0], text: piece, part: phrase[1], exact: true })
    else
      for (const { 0: token, 1: number, 2: unit, 3: chinese } of piece?.matchAll(TOKEN) ?? []) {
        if (token === '`') inCode = !inCode
        else if (number) tokens.push(quantity(token, number, unit))
        else if (chinese) tokens.push(...chineseWords(chinese).flatMap((word) => wordTokens(word, false, false)))
        else tokens.push(...wordTokens(token === ' - ' ? '—' : token, inCode, tokens.length > 0))
      }
  })
  return tokens
}

export function carriesMeaning({ part }: Term): boolean {
  return 'wnr!>'.includes(part)
}

/** The words and figures of a text, in order. */
export function termsOf(text: string): Term[] {
  return tokensOf(text).filter(({ part }) => part === 'w' || part === 'n')
}

function quantity(text: string, number: string, written = ''): Term {
  const [unit, factor] = UNITS[written.toLowerCase()] ?? ['', 1]
  const key = `${Number((Number(number.replaceAll(',', '')) * factor).toPrecision(15))}${unit}`
  return { key, text, part: 'n', exact: true }
}

/** Words are told apart only to find those that join. Where the others begin depends on their neighbours. */
function chineseWords(text: string): string[] {
  segmenter ??= new Intl.Segmenter('zh', { granularity: 'word' })
  return [...segmenter.segment(text)].flatMap(({ segment }) => (PARTS.has(segment) ? segment : [...segment]))
}

function wordTokens(text: string, inCode: boolean, inSentence: boolean): Term[] {
  const key = text.toLowerCase()
  const part = inCode && /^\w/.test(key) ? undefined : PARTS.get(key)
  if (part !== undefined) return part === 'filler' ? [] : [{ key, text, part, exact: part === 'r' }]
  if (/[^a-z-]/.test(key)) return [{ key, text, part: /^\d/.test(key) ? 'n' : 'w', exact: true }]
  const exact = inCode || /.[A-Z]/.test(text) || (inSentence && /^[A-Z]/.test(text))
  // "Auto-analyze" is "auto analyze", but the hyphen keeps "redis" from being found in "redis-proxy".
  return text
    .split(/(-)/)
    .map((word) => ({ key: stem(word.toLowerCase()), text: word, part: word === '-' ? '-' : 'w', exact }))
}

/** `shop.orders` names `orders`, but `orders_archive` does not. */
export function answersTo(said: Term, wanted?: Term): boolean {
  const key = wanted?.key
  return said.key === key || (/^[a-z_]\w*\.[a-z_][\w.]*$/.test(said.key) && stem(said.key.replace(/.*\./, '')) === key)
}

export type Stretch = [start: number, end: number]

export function shapeOf(tokens: readonly Term[]): string {
  return tokens.map(({ part }) => part).join('')
}

export function spell(tokens: readonly Term[]): string {
  return tokens
    .reduce((all, { text }) => (/\w$/.test(all) || /^\w/.test(text) ? `${all} ${text}` : all + text), '')
    .trim()
}

export function lacking(terms: readonly Term[], said: readonly Term[]): Term[] {
  return terms.filter((term) => !said.some((token) => answersTo(token, term)))
}
