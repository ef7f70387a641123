const ATOM = /\\[pP]\{[^}]*\}|\\u[\da-f]{4}|\\x[\da-f]{2}|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|:|<\w+>))?|./isy
const REPEAT = /(?:[*+?]|\{(\d+)(?:(,)(\d*))?\})\??/y
const CANDIDATES = [...' a1A-_.@/:中']
const MOST_EXAMPLES = 24
const MOST_REPEATS = 100

/** A character that one atom of a pattern matches, or nothing for an anchor. */
function exampleOfAtom(atom: string, flags: string): string {
  if (atom.length === 1 && !'.^$'.includes(atom)) return atom
  const pattern = new RegExp(`^(?:${atom})$`, flags.replace(/[^uv]/g, ''))
  const code = /^\\[ux]([\da-f]+)$/i.exec(atom)?.[1]
  const own = code ? [String.fromCharCode(Number.parseInt(code, 16))] : [...atom]
  const ordered = atom === '.' ? CANDIDATES : [...CANDIDATES.slice(1), ...own, ' ']
  return ordered.find((character) => pattern.test(character)) ?? ''
}

function examplesWith(source: string, flags: string, repeats: number): string[] {
  let at = 0
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at
    const match = pattern.exec(source)
    at += match?.[0].length ?? 0
    return match
  }
  const times = (): number => {
    const [sign, least, comma, most] = take(REPEAT) ?? []
    if (!sign || sign.startsWith('?')) return 1
    const upper = least && !comma ? Number(least) : Number(most || MOST_REPEATS)
    return Math.min(Math.max(Number(least ?? 1), repeats), upper, MOST_REPEATS)
  }
  const group = (): string[] => {
    const done: string[] = []
    let open = ['']
    for (let atom = take(ATOM)?.[0]; atom !== undefined && atom !== ')'; atom = take(ATOM)?.[0]) {
      if (atom === '|') {
        done.push(...open)
        open = ['']
        continue
      }
      const inner = atom.startsWith('(') ? group() : [exampleOfAtom(atom, flags)]
      const [parts, count] = [/^\(\?<?[=!]/.test(atom) ? [''] : inner, times()]
      open = open.flatMap((start) => parts.map((part) => (start + part.repeat(count)).slice(0, 300)))
      open = open.slice(0, MOST_EXAMPLES)
    }
    return [...done, ...open]
  }
  return group()
}

/** Some texts that a pattern is likely to match: one for each alternative, with short repeats and with long ones. */
export function examplesOf({ source, flags }: RegExp): string[] {
  try {
    return [...new Set([1, 16].flatMap((repeats) => examplesWith(source, flags, repeats)))].filter(Boolean)
  } catch {
    // An atom that cannot stand alone, such as a reference to a named group.
    return []
  }
}
