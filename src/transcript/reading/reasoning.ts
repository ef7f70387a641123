import { stripVTControlCharacters } from 'node:util'
import { fieldsOf, textOf, unpack } from './rows.ts'

const TAG =
  '(?:[a-z]{1,10}:)?(?:(?:redacted_|internal_)?(?:think(?:ing)?|thoughts?|reasoning)(?:_(?:process|content|scratchpad))?|scratch_?pad|(?:inner|internal)_monologue|chain_of_thought|思考)'

/** How each family of models opens and closes its reasoning, where a server or script has left that in the text. */
const SPELLINGS: [opening: string, closing: string][] = [
  [`<${TAG}(?: [a-z_]+="[^"<>\\n]*")*>`, `</${TAG}>`],
  ['\\[think(?:ing)?\\]', '\\[/think(?:ing)?\\]'],
  ['◁think▷', '◁/think▷'],
  [
    '<\\|(?:start_thinking|begin_of_thought|think(?:ing)?|inner_prefix)\\|>',
    '<\\|(?:end_thinking|end_of_thought|/think(?:ing)?|end|inner_suffix)\\|>',
  ],
  ['<\\|channel>thought', '<channel\\|>'],
  [
    '(?:<\\|start\\|>assistant)?<\\|channel\\|>(?:analysis|commentary)\\s?<\\|message\\|>',
    '<\\|end\\|>|(?=<\\|start\\|>|<\\|channel\\|>)',
  ],
  ['<details type="reasoning"[^<>]*>|<details>\\s{0,9}<summary>(?:thinking|thought)[^<]{0,40}</summary>', '</details>'],
  ['^```(?:think(?:ing)?|thoughts?|reasoning)$', '^```$'],
]

/** These are ordinary words, so they count only at the very start. With no closing words, all of it is reasoning. */
const PREAMBLES: [opening: RegExp, closing: RegExp][] = [
  [/^\s*Thinking\.\.\.\n(?=[\s\S]*\n\.\.\.done thinking\.)/, /\n\.\.\.done thinking\./],
  [/^\s*Here(?: is|'s) my thought process:(?=[\s\S]*Here(?: is|'s) my response:)/, /Here(?: is|'s) my response:/],
  [/^\s*Here are my reasoning steps:/, /\[BEGIN FINAL RESPONSE\]/],
  [/^\s*Thought:(?![\s\S]*\nAction ?\d*:)(?=[\s\S]*\nFinal Answer:)/, /\nFinal Answer:/],
  // gpt-oss, decoded without its special tokens.
  [/^(?:assistant)?analysis(?=[A-Z][a-z ])|^analysis(?=[\s\S]*assistantfinal)/, /assistantfinal/],
]

/** A fenced block or a code span. What stands in one is quoted. */
export const CODE = /^ {0,3}```[\s\S]*?^ {0,3}```|`[^`\n]+`/

/** Some chat templates put the opening mark in the prompt, so that only the closing one is seen. */
const LONE_CLOSING = '</(?:[a-z]{1,10}:)?think(?:ing)?>|\\[/think\\]|◁/think▷|<\\|end_(?:thinking|of_thought)\\|>'
const FINAL_CHANNEL = '(?:<\\|start\\|>assistant)?<\\|channel\\|>final\\s?(?:<\\|constrain\\|>\\w+)?<\\|message\\|>'

const MARK = new RegExp(
  [...SPELLINGS.map(([opening]) => `(${opening})`), `(${LONE_CLOSING}|${FINAL_CHANNEL})`, CODE.source].join('|'),
  'gim',
)
const CLOSINGS = SPELLINGS.map(([, closing]) => new RegExp(closing, 'gim'))
const WRAPPING =
  /^<\|(?:start_response|begin_of_solution)\|>|(?:<\|(?:end_response|end_of_solution|return|end)\|>|\[END FINAL RESPONSE\])$/gi

/** Words that make a mark the subject of a sentence, as in "<think> tags leak". */
const NAMES_IT = /^(?: (?:tags?|blocks?|tokens?|elements?|markers?|sections?|is|was|and|appears|leak\w*)\b| ?标[签记])/
const SENTENCE_GOES_ON = /^(?: [a-z(]|[.,;:)"'”，。、]| ?标[签记])/

/** The text without reasoning. A mark that is quoted as code, or that a sentence speaks of, stays. */
export function withoutReasoning(source: string): string {
  const text = withoutPreamble(withoutReasoningParts(source))
  const unclosed = new Set<number>()
  let kept = ''
  let from = 0
  MARK.lastIndex = 0
  for (let mark = MARK.exec(text); mark; mark = MARK.exec(text)) {
    const spelling = mark.slice(1).findIndex(Boolean)
    if (spelling < 0) continue
    const end = MARK.lastIndex
    const before = stripVTControlCharacters(text.slice(Math.max(from, mark.index - 40), mark.index))
    const after = text.slice(end, end + 12)
    const opensSentence = /(?:^|\n)[ \t]*$|[.!?。！？]\s?$/.test(before)
    const closing = CLOSINGS[spelling]
    if (!closing) {
      if (NAMES_IT.test(after) || (!opensSentence && (SENTENCE_GOES_ON.test(after) || !after.trim()))) continue
      kept = ''
      from = end
      continue
    }
    closing.lastIndex = end
    const close = unclosed.has(spelling) ? null : closing.exec(text)
    if (!close) unclosed.add(spelling)
    const next = close ? closing.lastIndex : text.length
    const isSpokenOf = NAMES_IT.test(after) || !opensSentence
    if (isSpokenOf && (!close || SENTENCE_GOES_ON.test(text.slice(next, next + 4)) || text[next] === '`')) {
      if (close) MARK.lastIndex = next
      continue
    }
    kept += text.slice(from, mark.index)
    from = MARK.lastIndex = next
  }
  return from || text !== source ? (kept + text.slice(from)).trim().replace(WRAPPING, '').trim() : source
}

/** A reply's content parts, printed or stored as one string. */
function withoutReasoningParts(text: string): string {
  const value = /^\s*\[/.test(text) ? unpack(text) : undefined
  const parts = Array.isArray(value) ? value.map(fieldsOf) : []
  const said = parts.filter(({ type }) => !/^(?:(?:redacted_)?thinking|reasoning)$/.test(textOf(type) ?? ''))
  const isReply = said.length < parts.length && said.every(({ type }) => type === 'text')
  return isReply ? said.map((part) => textOf(part.text ?? part.content) ?? '').join('\n\n') : text
}

function withoutPreamble(text: string): string {
  const closing = PREAMBLES.find(([opening]) => opening.test(text))?.[1]
  if (!closing) return text
  const close = closing.exec(text)
  return close ? text.slice(close.index + close[0].length) : ''
}
