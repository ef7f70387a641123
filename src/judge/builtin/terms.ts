/** A word that carries meaning, in the form in which it is compared. */
export interface Term {
  key: string
  /** As it was written. */
  text: string
  /** An identifier, a name or a number: nothing else can stand in for it. */
  exact: boolean
}

const FILLER = new Set(
  `a an the this that these those it its they their them he she his her we our i you your there here is are was were be been
  being am has have had having do does did will would shall should must can of in on at to for from by with as into onto and or
  but also so such than then which who whom whose what when where while how why about around approximately roughly some any
  each both very just actual actually specific correct like e.g i.e etc s via within including one not no never
  的 了 是 在 和 与 及 或 把 被 将 对 为 于 都 也 就 而 并 其 该 这 那 个 上 中 约 等 着 已 已经 存在 出现 发生 一个 这个 进行 以及 或者`.split(
    /\s+/,
  ),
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
const TOKEN = new RegExp(
  String.raw`(-?\d[\d,]{0,20}(?:\.\d{1,9})?)(?:[ -]?(${UNIT}))?(?![a-z\d_]|[.:-]\d)|([\u3400-\u9fff]{1,200})|[a-z\d_À-ɏЀ-ӿ]+(?:(?:[.-]|:(?=\d))[a-z\d_À-ɏЀ-ӿ]+)*`,
  'gi',
)

let segmenter: Intl.Segmenter | undefined

function stem(word: string): string {
  if (word.length < 4) return word
  const root = word.replace(/(?:ies|ied)$/, 'y').replace(/(?<![su])s$/, '')
  const bare = root.replace(/(?<=...)(?:ing|ed|ion|ment|ure|ly)$/, '').replace(/e$/, '')
  return bare.replace(/(.)\1$/, '$1')
}

/** The terms of a text, in order. */
export function termsOf(text: string): Term[] {
  const normal = text.normalize('NFKC').replace(/can['’]t|cannot|won['’]t|n['’]t\b/gi, ' not')
  const terms: Term[] = []
  let inCode = false
  let done = 0
  for (const { 0: token, 1: number, 2: unit, 3: chinese, index } of normal.matchAll(TOKEN)) {
    if (normal.slice(done, index).split('`').length % 2 === 0) inCode = !inCode
    done = index + token.length
    if (number) terms.push(quantity(token, number, unit))
    else if (chinese) terms.push(...chineseTerms(chinese))
    else terms.push(...wordTerms(token, inCode, index > 0))
  }
  return terms
}

function quantity(text: string, number: string, written = ''): Term {
  const [unit, factor] = UNITS[written.toLowerCase()] ?? ['', 1]
  return { key: `${Number((Number(number.replaceAll(',', '')) * factor).toPrecision(15))}${unit}`, text, exact: true }
}

function chineseTerms(text: string): Term[] {
  segmenter ??= new Intl.Segmenter('zh', { granularity: 'word' })
  return Array.from(segmenter.segment(text), ({ segment }) => segment)
    .filter((word) => !FILLER.has(word))
    .map((word) => ({ key: word, text: word, exact: false }))
}

function wordTerms(text: string, inCode: boolean, inSentence: boolean): Term[] {
  const lower = text.toLowerCase()
  if (FILLER.has(lower) && !inCode) return []
  if (/[\d_.-]/.test(text)) return [{ key: lower, text, exact: inCode || /[\d_.]/.test(text) }]
  const isName = /.[A-Z]/.test(text) || (inSentence && /^[A-Z]/.test(text))
  return [{ key: stem(lower), text, exact: inCode || isName }]
}

/** Every key that a written term answers to: `shop.orders` names `orders`, but `orders_archive` does not. */
export function keysOf({ key, exact }: Term): string[] {
  if (/^[a-z_]\w*(?:\.[a-z_]\w*)+$/.test(key))
    return [key, stem(key.slice(key.lastIndexOf('.') + 1)), key.slice(key.lastIndexOf('.') + 1)]
  return !exact && key.includes('-') ? [key, ...key.split('-').map((part) => `~${stem(part)}`)] : [key]
}

/** "Auto-analyze" and "auto analyze" are one phrase, but an identifier is never found in part of another. */
export function isAmong({ key, exact }: Term, keys: ReadonlySet<string>): boolean {
  if (keys.has(key)) return true
  if (exact) return false
  return keys.has(`~${key}`) || (key.includes('-') && key.split('-').every((part) => keys.has(stem(part))))
}
