// TEXT is one literal phrase, yet people also write patterns, lists and wildcards there. A `never` would then hold for ever.
import { maskEmphasis } from '../system/text/emphasis.ts'
import { foldTyping } from '../system/text/fold.ts'
import { runPattern } from '../system/text/run-pattern.ts'

const QUOTED =
  /^(?:["“”„＂]([^"“”„＂]*)["“”＂]|['‘’＇]((?:[^'‘’＇]|(?<=\w)['’](?=\w))*)['‘’＇]|[「『«]([^」』»]*)[」』»]|`([^`]*)`)$/

export function isQuoted(text: string): boolean {
  return QUOTED.test(text)
}

/** Text without the quotes around it, of whatever kind. */
export function unquote(text: string): string {
  const match = QUOTED.exec(text)
  return match ? match.slice(1).join('') : text
}

/** A pattern's source that matches this text. */
export function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
}

const SLASHED = /^\/(.+)\/([dgimsuvy]{0,4})$/
const PATTERN_SYNTAX = /\.[*+]|\\[dswb.]|\w\|\w|\[\w[\w-]+\]|[)\]]\?|[\w -]\?\w|^\^|\w\$$/
const QUOTED_ITEM = /["“「『'‘][^"“”「」『』'‘’]+["”」』'’]/g
const SEPARATOR =
  /\s*(?:(?<!(?<!\d{2})\d(?=,\d{3})),(?!0)|[，、;；|]|\s(?:or|and|OR|AND|\/)\s|或者?|(?<=[一-鿿])\/(?=[一-鿿])|(?<=[A-Z]{4})\/(?=[A-Z]{4}))\s*(?:(?:or|and)\s)?/

/** What TEXT plainly is, where that is no phrase. */
export function plainlyNoPhrase(text: string): 'pattern' | 'list' | undefined {
  const [, source = '', flags = ''] = SLASHED.exec(text) ?? []
  // `/var/log/` and `/api/v` are paths.
  if (/[|\\^$[(]|\.[*+]|\w[ ?+]/.test(source) || (flags.includes('i') && !source.includes('/'))) return 'pattern'
  const between = text.replace(QUOTED_ITEM, '\0')
  return /^[[(]?\0(?:(?:[\s,，、;；|/或和]|or|and){0,8}\0)+[\])]?$/i.test(between) ? 'list' : undefined
}

/** The items of what may be a list. A sentence that merely has a comma or an "or" gives none. */
export function itemsOf(text: string): string[] {
  // The quoted words are the text, and what follows them is a remark.
  const [quoted] = text.match(QUOTED_ITEM) ?? []
  if (quoted && text.startsWith(quoted) && !/^\s*[:=,，、]|^ or /.test(text.slice(quoted.length)))
    return [unquote(quoted)]
  const items = text
    .replace(/^(?:any of|one of|either):? /i, '')
    .replace(/^[[({](.*)[\])}]$/, '$1')
    .split(SEPARATOR)
    .map((item) => unquote(item.trim()))
    .filter((item) => /[\p{L}\p{N}]/u.test(item))
  const lengths = items.map((item) => item.split(' ').length)
  const areAlike = items.length > 2 || Math.max(...lengths) <= 2 || lengths[0] === lengths[1]
  return items.length > 1 && areAlike ? items : []
}

/** Patterns that TEXT may have been meant as: a regular expression, or a phrase with `*`, `...` or `<name>` for a gap. */
function patternsOf(text: string): string[] {
  const slashed = /^\/([^/]+)\/[dgimsuvy]{0,4}$/.exec(text)?.[1]
  if (slashed) return [slashed]
  // These stars are SQL's, or a shell's.
  if (/\*\.\*|\(\*\)|select \*|\.\* from|[ /]\*$/i.test(text)) return []
  const pieces = maskEmphasis(text.replace(/^\*(?!\*)/, '…'))
    .replaceAll('`', '')
    .split(/ ?(?:\*|\.{3}|…|<[\w -]+>) ?/)
  const gapped = pieces.filter(Boolean).map(literally).join('.{0,80}')
  return [
    ...(PATTERN_SYNTAX.test(text) ? [text] : []),
    ...(pieces.length > 1 && /[\p{L}\d]/u.test(gapped) ? [gapped] : []),
  ]
}

const PATTERN_MILLISECONDS = 200

/** The first pattern that TEXT may have been meant as, and that a folded text matches. */
export function patternFoundIn(folded: string, text: string): string | undefined {
  return patternsOf(text).find((source) => {
    try {
      const pattern = new RegExp(source.replace(/[^\0-\x7f].*/, foldTyping), 'i')
      return !pattern.test('') && runPattern(source, folded, PATTERN_MILLISECONDS, () => pattern.test(folded))
    } catch {
      // What is no pattern, or runs away as one, was not meant as one.
      return false
    }
  })
}
