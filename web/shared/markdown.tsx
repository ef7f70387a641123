// Markdown becomes elements directly, and never HTML, so there is nothing to sanitise: a tag is text, and an image is its name.
import { Lexer, type MarkedToken, type Token } from 'marked'
import { type ComponentChildren, h, type VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { type Highlight, marked } from './marked-text.tsx'

/** The lexer is worse than linear on some long texts. */
const MOST_LENGTH = 60_000
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'", nbsp: '\u00a0' }

function render(source: string, highlights: readonly Highlight[]): ComponentChildren {
  // Tokens have no positions, but their texts come in the source's order.
  let cursor = 0
  function pass(text: string): number {
    const at = source.indexOf(text, cursor)
    if (at >= 0) cursor = at + text.length
    return at
  }
  const line = (text: string): ComponentChildren => {
    const at = highlights.length ? pass(text) : -1
    return at < 0 ? text : marked(text, highlights, at)
  }
  const leaf = (text: string): ComponentChildren =>
    text.split(/([\n|])/).map((part) => (part.trim() ? line(part) : part))
  const prose = (text: string): ComponentChildren =>
    text.split(/&(amp|lt|gt|quot|#39|nbsp);/).map((part, at) => (at % 2 ? ENTITIES[part] : leaf(part)))
  // The lexer's own type also allows the tokens of extensions, and none is in use.
  const all = (tokens: Token[]): ComponentChildren => (tokens as MarkedToken[]).map(one)

  function one(token: MarkedToken): ComponentChildren {
    switch (token.type) {
      case 'heading':
        return h(token.depth < 3 ? 'h4' : 'h5', null, all(token.tokens))
      case 'paragraph':
        return <p>{all(token.tokens)}</p>
      case 'blockquote':
      case 'strong':
      case 'em':
      case 'del':
        return h(token.type, null, all(token.tokens))
      case 'text':
        return token.tokens ? all(token.tokens) : prose(token.text)
      case 'codespan':
        return <code>{leaf(token.text)}</code>
      case 'code':
        if (token.lang) pass(token.lang)
        return (
          <pre class={token.lang === 'json' ? 'json' : undefined}>
            <code>{leaf(token.text)}</code>
          </pre>
        )
      case 'list':
        return h(
          token.ordered ? 'ol' : 'ul',
          { start: token.start || undefined },
          token.items.map((item) => h('li', null, all(item.tokens))),
        )
      case 'checkbox':
        return token.checked ? '☑ ' : '☐ '
      case 'table': {
        const row = (tag: string, cells: typeof token.header): VNode =>
          h(
            'tr',
            null,
            cells.map((cell) => h(tag, { style: { textAlign: cell.align ?? undefined } }, all(cell.tokens))),
          )
        return (
          <div class="wide">
            <table>
              <thead>{row('th', token.header)}</thead>
              <tbody>{token.rows.map((cells) => row('td', cells))}</tbody>
            </table>
          </div>
        )
      }
      case 'link': {
        const words = all(token.tokens)
        if (token.raw.endsWith(')')) pass(token.href)
        if (!/^https?:\/\//i.test(token.href) || !URL.canParse(token.href)) return words
        // The words are the agent's, and may not say where the link leads.
        const host = token.text === token.href ? '' : ` (${new URL(token.href).host})`
        return (
          <>
            <a href={token.href} title={token.href} target="_blank" rel="noopener noreferrer">
              {words}
            </a>
            <span class="muted">{host}</span>
          </>
        )
      }
      case 'image':
        pass(token.raw)
        return <span class="muted">[image{token.text && `: ${token.text}`}, not loaded]</span>
      case 'html':
        return /^<br ?\/?>$/i.test(token.raw) ? (
          <br />
        ) : (
          h(token.block ? 'p' : 'span', { class: 'words' }, leaf(token.raw.trimEnd()))
        )
      case 'br':
      case 'hr':
        return h(token.type, null)
      case 'escape':
        return leaf(token.text)
      case 'space':
        return null
      default:
        return <p class="muted">{leaf(token.raw)}</p>
    }
  }

  const asItIs = (): VNode => <p class="words">{marked(source, highlights)}</p>
  try {
    return source.length > MOST_LENGTH ? asItIs() : all(new Lexer({ gfm: true, breaks: true }).lex(source))
  } catch {
    return asItIs()
  }
}

export function Markdown({ text, highlights = [] }: { text: string; highlights?: readonly Highlight[] }): VNode {
  const key = JSON.stringify(highlights)
  return <div class="markdown">{useMemo(() => render(text, highlights), [text, key])}</div>
}
