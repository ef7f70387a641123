import type { WordPart } from 'unbash'

/** One word of a command, without its quotes. What cannot be known stays as it is written, such as `$POD`. */
export interface ShellWord {
  text: string
  isKnown: boolean
}

/** The variables that a line has set so far. `@` holds a function's arguments. */
export type Variables = Map<string, readonly ShellWord[]>

const LONGEST_VALUE = 10_000

export const known = (text: string): ShellWord => ({ text, isKnown: !text.includes('[REDACTED]') })

export function joined(words: readonly ShellWord[]): ShellWord {
  return { text: words.map(({ text }) => text).join(' '), isKnown: words.every(({ isKnown }) => isKnown) }
}

/** As in `kubectl` for `/usr/bin/kubectl`. */
export function programName(word: ShellWord | undefined): string {
  return (word?.text ?? '').replace(/^.*[/\\]/s, '').replace(/\.exe$/i, '')
}

function lookUp(written: string, variables: Variables): readonly ShellWord[] | undefined {
  const name = /^\$\{?(\w+|[@*])(?:\[[@*]\])?\}?$/.exec(written)?.[1] ?? ''
  const numbered = /^[1-9]$/.test(name) ? variables.get('@')?.slice(Number(name) - 1, Number(name)) : undefined
  const value = numbered ?? variables.get(name === '*' ? '@' : name)
  return value && joined(value).text.length <= LONGEST_VALUE ? value : undefined
}

/** The words that one written word becomes. Only a variable outside quotes is split, and only if `splits`. */
export function expand(
  word: { text: string; value?: string; parts?: readonly WordPart[] | undefined },
  variables: Variables,
  splits = true,
): ShellWord[] {
  if (!word.parts) return [known(word.value ?? word.text)]
  const words: ShellWord[] = []
  const append = ({ text, isKnown }: ShellWord): void => {
    const last = words.pop() ?? known('')
    words.push({ text: last.text + text, isKnown: last.isKnown && isKnown && known(last.text + text).isKnown })
  }
  const add = (part: WordPart, isQuoted: boolean): void => {
    if (part.type === 'DoubleQuoted' || part.type === 'LocaleString') {
      append(known(''))
      for (const inner of part.parts) add(inner, true)
    } else if ('value' in part) {
      append(known(part.value))
    } else {
      const value = lookUp(part.text, variables) ?? [{ text: part.text, isKnown: false }]
      const [first, ...rest] = value.flatMap((one) =>
        isQuoted || !one.isKnown ? [one] : (one.text.match(/\S+/g) ?? []).map(known),
      )
      if (first) append(first)
      words.push(...rest)
    }
  }
  for (const part of word.parts) add(part, !splits)
  return words
}

/** Whether a word is the same in every folder and environment. */
export function isLiteral({ text, parts }: { text: string; parts?: readonly WordPart[] | undefined }): boolean {
  const isPlain = (part: WordPart): boolean =>
    part.type === 'DoubleQuoted' ? part.parts.every(isPlain) : /^(?:Literal|SingleQuoted|AnsiCQuoted)$/.test(part.type)
  return !text.startsWith('~') && (parts ?? []).every(isPlain)
}
