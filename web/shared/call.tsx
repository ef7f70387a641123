import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { ShownCall } from '../../src/report/html/page-data.ts'
import type { Json } from '../../src/transcript/transcript.ts'
import { found, includes, marked } from './marked-text.tsx'

const ERROR_WORD =
  /error|exception|fatal|panic|fail|denied|forbidden|refused|not found|no such|timed out|not in this snapshot/i

export const hasFailed = ({ status, missed }: ShownCall): boolean =>
  !missed && (status === 'error' || status === 'stuck')

/** Indented like YAML. A text of one line keeps its quotes, so that its spaces show, and a longer one is set out as it is. */
function argumentText(value: Json, indent = ''): string {
  if (typeof value === 'string' && value.includes('\n'))
    return `|${value.replace(/^/gm, `\n${indent}`).replaceAll('\n\n', '\n')}`
  if (value === null || typeof value !== 'object' || !Object.keys(value).length) return JSON.stringify(value)
  return Object.entries(value)
    .map(([key, field]) => {
      const inner = argumentText(field, `${indent}  `)
      const isNested = typeof field === 'object' && field !== null && Object.keys(field).length > 0
      return `${indent}${Array.isArray(value) ? '-' : `${key}:`}${isNested ? '\n' : ' '}${inner}`
    })
    .join('\n')
}

function brief({ arguments: given }: ShownCall): string {
  if (given === null || typeof given !== 'object' || Array.isArray(given)) return JSON.stringify(given)
  const entries = Object.entries(given)
  const [only] = entries.length === 1 ? entries : []
  if (typeof only?.[1] === 'string') return only[1]
  return entries.map(([key, value]) => `${key}=${JSON.stringify(value)}`).join(' ')
}

export function callText(call: ShownCall): string {
  return [call.name, argumentText(call.arguments), call.result].join('\n')
}

interface Props {
  call: ShownCall
  mark?: 'met' | 'unmet'
  query?: string
  actions?: ComponentChildren
}

export function Call({ call, mark, query = '', actions }: Props): VNode {
  const { number, name, status, result, missed } = call
  const isMatch = includes(callText(call), query)
  const [chosen, setOpen] = useState<boolean>()
  const isOpen = chosen ?? isMatch
  const isBad = hasFailed(call) || missed
  const lines = isBad ? (result ?? '').split('\n').filter((line) => line.trim()) : []
  const why = lines.findLast((line) => ERROR_WORD.test(line)) ?? lines[0]
  const word = missed
    ? 'not in the snapshot'
    : { ok: '', error: 'failed', stuck: 'never returned', running: 'running…' }[status]
  const shown = (text: string): VNode => <pre>{marked(text, found(text, query))}</pre>
  const kinds = ['call', hasFailed(call) && 'failed', missed && 'missed', isMatch && 'match', mark]
  return (
    <details
      class={kinds.filter(Boolean).join(' ')}
      open={isOpen}
      onToggle={({ currentTarget }) => currentTarget.open !== isOpen && setOpen(currentTarget.open)}
      tabIndex={-1}
    >
      <summary>
        <small class="muted">{number}</small>
        <code>
          <b>{name}</b> <span class="muted">{brief(call).slice(0, 300)}</span>
        </code>
        <small class={isBad ? 'bad' : 'muted'}>{word}</small>
        {why && !isOpen && <code class="why">{why.slice(0, 300)}</code>}
      </summary>
      {isOpen && (
        <div>
          <p class="label">Arguments</p>
          {shown(argumentText(call.arguments))}
          {result !== undefined && (
            <>
              <p class="label">Result</p>
              {shown(result || '(no output)')}
            </>
          )}
          {actions && <p>{actions}</p>}
        </div>
      )}
    </details>
  )
}
