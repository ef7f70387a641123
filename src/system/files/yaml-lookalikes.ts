import type * as Yaml from 'yaml'

/** What web pages, word processors and input methods put in place of YAML's own marks. */
const LOOKALIKES: [RegExp, string][] = [
  [/[\u00a0\u2000-\u200a\u202f\u3000]/, 'a no-break or full-width space. Type an ordinary space'],
  [/[\u200b\u2060\ufeff]/, 'an invisible character. Type the line again'],
  [/：/, 'a full-width colon. Type ":" and a space'],
  [/^\s*[–—－•]/, 'a typographic dash or bullet. Type "-"'],
  [/[“”‘’]/, 'curly quotes. Type straight ones'],
  [/[，、]/, 'a full-width comma. Type ","'],
]

/** Keys whose values are compared or run, and not prose, in which such characters belong. */
const EXACT_KEY =
  /^(?:id|status|workspace|tags|skills|command|tokenCommand|path|profile|model|redact|checkouts|scratch)$/
const ODD_EDGE = /^[\s\u200b\u2060]|[\s\u200b\u2060]$/
const ODD_COLON = /^[\w-]+(?:：|:[^\S \t\n])/
const CURLY_QUOTED = /^[“”‘’].*[“”‘’]$/s

export function lookalikeIn(text: string): string | undefined {
  const cause = LOOKALIKES.find(([pattern]) => pattern.test(text))?.[1]
  return cause && `this line has ${cause}.`
}

/** The first lookalike that is valid YAML, and so would change a key or a name without a word. */
export function hiddenLookalike(
  { visit, isScalar, isSeq }: typeof Yaml,
  document: Yaml.Document,
): { offset: number; message: string } | undefined {
  let found: { offset: number; message: string } | undefined
  const suspect = (node: unknown, ...signs: RegExp[]): void => {
    if (found || !isScalar(node) || node.type !== 'PLAIN' || typeof node.value !== 'string') return
    for (const sign of signs) {
      const message = lookalikeIn(sign.exec(node.value)?.[0] ?? '')
      if (message) found ??= { offset: node.range?.[0] ?? 0, message }
    }
  }
  suspect(document.contents, ODD_EDGE, ODD_COLON)
  visit(document, {
    Pair(_, { key, value }) {
      suspect(key, ODD_EDGE, ODD_COLON, CURLY_QUOTED, /^[–—－•]\s/)
      if (!isScalar(key) || !EXACT_KEY.test(String(key.value))) return
      for (const node of isSeq(value) ? value.items : [value]) suspect(node, ODD_EDGE, CURLY_QUOTED)
      if (isSeq(value) && value.flow && (key.value === 'tags' || key.value === 'skills')) {
        for (const node of value.items) suspect(node, /[，、]/)
      }
    },
  })
  return found
}
