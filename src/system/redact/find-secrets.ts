import { type Finder, type Finding, matchAt, runsOf } from './finding.ts'
import { assignedSecrets } from './secret-assignments.ts'
import { argumentSecrets, promptedSecrets } from './secret-commands.ts'
import { structuredSecrets } from './secret-fields.ts'
import { guessedSecrets } from './secret-guesses.ts'
import { shapedSecrets, wellKnownTokens } from './secret-shapes.ts'
import { tabledSecrets } from './secret-tables.ts'
import { fromBase64 } from './secret-values.ts'

const FINDERS: readonly Finder[] = [
  shapedSecrets,
  assignedSecrets,
  argumentSecrets,
  promptedSecrets,
  structuredSecrets,
  tabledSecrets,
  guessedSecrets,
]
/** How many layers of JSON strings and base64 are opened. */
const MOST_LAYERS = 4
const SHORTEST_TEXT = 6
/** What a tool puts before each line of a file or log: a line number, with or without a path, a time, or a pod. */
const MARGIN =
  /^(?:[\w./-]{0,200}?\.(?:ya?ml|json|env|conf|txt|log|tf|ini)[:-]\d{1,7}[:-]| {0,8}\d{1,7}(?:[\t→]|[:-](?!\d)| \| (?!.{0,200}\|))|\d{4}-[\dT:.-]{14,26}Z |\[pod\/[\w./-]{1,200}\] |[\w.-]{1,60}[-_]\d{1,2} {1,30}\| (?!.{0,200}\|)|[<>] )/gm

/** Every secret that the rules see in a text, and in the texts that it quotes or encodes. */
export function findSecrets(text: string, layers = MOST_LAYERS): Finding[] {
  if (text.length < SHORTEST_TEXT) return []
  const inner: Finder = (layer) => findSecrets(layer, layers - 1)
  const own = without(MARGIN, text, (lines) => FINDERS.flatMap((find) => find(lines)))
  return layers ? [...own, ...throughEscapes(text, inner), ...throughBase64(text, inner)] : own
}

/** A text made of pieces of another, which can say where in the other each of its findings lies. */
class View {
  text = ''
  readonly #at: number[] = []
  readonly #from: number[] = []
  readonly #to: number[] = []

  add(piece: string, from: number, to: number): void {
    if (!piece) return
    this.#at.push(this.text.length)
    this.#from.push(from)
    this.#to.push(to)
    this.text += piece
  }

  search(find: Finder): Finding[] {
    return find(this.text)
      .filter(({ start, end }) => start < end)
      .map(({ start, end, value }) => ({ start: this.#source(start)[0], end: this.#source(end - 1)[1], value }))
  }

  /** The stretch that one character stands for: itself in a piece that was copied, else the whole piece. */
  #source(index: number): [number, number] {
    let low = 0
    for (let high = this.#at.length; high - low > 1; ) {
      const middle = (low + high) >> 1
      if ((this.#at[middle] ?? 0) <= index) low = middle
      else high = middle
    }
    const [at = 0, from = 0, to = 0] = [this.#at[low], this.#from[low], this.#to[low]]
    const isCopy = (this.#at[low + 1] ?? this.text.length) - at === to - from
    return isCopy ? [from + index - at, from + index - at + 1] : [from, to]
  }
}

const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\', '/': '/' }
/** Two lines of prose, which end any value, command or document. */
const BREAK = '\n¶ ¶ ¶ ¶ ¶\n'

/** Searches each string that has escapes as the text that it stands for. Counting no quotes, it needs no whole JSON. */
function throughEscapes(text: string, find: Finder): Finding[] {
  if (!/\\[nt"u]/.test(text)) return []
  const view = new View()
  let done = 0
  let hasEscapes = false
  const marks = /\\(?:u([\da-fA-F]{4})|([nrt"\\/]))|["\n]|$/g
  for (const { index, 0: mark, 1: code, 2: letter } of text.matchAll(marks)) {
    const character = code ? String.fromCharCode(Number.parseInt(code, 16)) : ESCAPED[letter ?? '']
    if (character || hasEscapes) {
      view.add(text.slice(done, index), done, index)
      view.add(character ?? BREAK, index, character ? index + mark.length : index)
    }
    hasEscapes = character !== undefined
    done = index + mark.length
  }
  return view.search(find)
}

const base64Runs = runsOf(/[A-Za-z\d+/]/, 20)

/** Base64 that spells a secret, such as a connection string or a Docker login, goes whole. */
function throughBase64(text: string, find: Finder): Finding[] {
  const view = new View()
  for (const { start, end, value } of base64Runs(text)) {
    const decoded = fromBase64(value.slice(0, 12)) && fromBase64(value)
    if (!decoded) continue
    const padded = end + matchAt(/={0,2}/y, text, end).length
    view.add(decoded, start, padded)
    view.add(BREAK, padded, padded)
  }
  return view.search(find)
}

const ESCAPE = String.fromCharCode(27)
const COLOUR = new RegExp(String.raw`(?:${ESCAPE}|\^\[|\\{1,4}(?:u001[bB]|x1[bB]|033))\[[\d;]{0,40}[mK]`, 'g')

/** Searches the text as a terminal shows it: `grep --color` puts codes in the middle of a token. */
export function throughColours(text: string, find: Finder): Finding[] {
  const found = without(COLOUR, text, find)
  const parted = text.replace(COLOUR, (code) => '\n'.repeat(code.length))
  // A code may also be all that parts a token from the word before it.
  return parted === text ? found : [...found, ...wellKnownTokens(parted)]
}

/** Searches a text as if what the pattern matches were not there. */
function without(pattern: RegExp, text: string, find: Finder): Finding[] {
  const view = new View()
  let done = 0
  for (const { index, 0: gap } of text.matchAll(pattern)) {
    view.add(text.slice(done, index), done, index)
    done = index + gap.length
  }
  if (done === 0) return find(text)
  view.add(text.slice(done), done, text.length)
  return view.search(find)
}
