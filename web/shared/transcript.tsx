import type { ComponentChildren, VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import type { Mark, ShownCall, ShownRound } from '../../src/report/html/page-data.ts'
import { Call, callText, hasFailed } from './call.tsx'
import { Markdown } from './markdown.tsx'
import { found, type Highlight, includes, marked } from './marked-text.tsx'

const FOLD = { lines: 8, characters: 700 }

export const callsIn = (rounds: readonly ShownRound[]): ShownCall[] =>
  rounds.flatMap(({ steps }) => steps.filter((step) => step.type === 'call'))

export function highlightsIn(round: number, marks: readonly Mark[]): Highlight[] {
  return marks.flatMap((mark) =>
    'round' in mark && mark.round === round ? { ...mark, kind: mark.met ? 'met' : 'unmet' } : [],
  )
}

export function markOf({ number }: ShownCall, marks: readonly Mark[]): 'met' | 'unmet' | undefined {
  const mark = marks.find((one) => 'call' in one && one.call === number)
  return mark && (mark.met ? 'met' : 'unmet')
}

export function jumpTo(target: HTMLElement | null | undefined): void {
  if (!target) return
  target.tabIndex = -1
  target.focus({ preventScroll: true })
  target.scrollIntoView({ block: target.offsetHeight > innerHeight / 2 ? 'start' : 'center' })
}

/** A long prompt, or a pasted log, shows only its start until it is opened. */
function Folded({ text, query }: { text: string; query: string }): VNode {
  const [chosen, setOpen] = useState<boolean>()
  const lines = text.split('\n')
  const isLong = lines.length > FOLD.lines + 2 || text.length > FOLD.characters * 1.3
  const isOpen = !isLong || (chosen ?? includes(text, query))
  const shown = isOpen ? text : `${lines.slice(0, FOLD.lines).join('\n').slice(0, FOLD.characters)}…`
  const size =
    lines.length > FOLD.lines
      ? `${lines.length.toLocaleString('en')} lines`
      : `${text.length.toLocaleString('en')} characters`
  return (
    <>
      <p class="words">{marked(shown, found(shown, query))}</p>
      {isLong && (
        <button type="button" class="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show less' : `Show all ${size}`}
        </button>
      )}
    </>
  )
}

type Filter = 'failed' | 'missed' | 'answer' | 'match'

interface Props {
  rounds: readonly ShownRound[]
  marks?: readonly Mark[]
  query?: string
  /** What it shows alone at first. */
  first?: Filter
  /** What stands under a round, and in an opened call. */
  afterRound?(index: number): ComponentChildren
  inCall?(call: ShownCall): ComponentChildren
}

/** A conversation. Its failed calls, misses, answers and matches can be counted, shown alone, and jumped to. */
export function Transcript({ rounds, marks = [], query = '', first, afterRound, inCall }: Props): VNode {
  const [chosen, setFilter] = useState(first)
  const root = useRef<HTMLDivElement>(null)
  const last = useRef<HTMLElement | undefined>(undefined)
  const calls = callsIn(rounds)
  const texts = rounds.flatMap(({ message, steps, answer = '' }) => [
    message,
    ...steps.map((step) => (step.type === 'call' ? callText(step) : step.text)),
    answer,
  ])
  const counts: [Filter, string, number][] = [
    ['failed', 'Failed', calls.filter(hasFailed).length],
    ['missed', 'Missed', calls.filter(({ missed }) => missed).length],
    ['match', 'Matches', texts.filter((text) => includes(text, query)).length],
    ['answer', 'Answers', rounds.filter(({ answer }) => answer).length],
  ]
  const filter = counts.find(([kind, , count]) => kind === chosen && count)?.[0]
  const shows = (text: string, ...kinds: (Filter | false | undefined)[]): boolean =>
    !filter || kinds.includes(filter) || (filter === 'match' && includes(text, query))
  const classOf = (name: string, text: string): string => (includes(text, query) ? `${name} match` : name)

  function jump(kind: Filter): void {
    setFilter(filter === kind ? filter : undefined)
    setTimeout(() => {
      const all = [...(root.current?.querySelectorAll<HTMLElement>(`.round > .${kind}`) ?? [])]
      last.current = all[((last.current ? all.indexOf(last.current) : -1) + 1) % all.length]
      jumpTo(last.current)
    })
  }

  return (
    <div class="transcript" ref={root}>
      {(calls.length > 0 || rounds.length > 1) && (
        <div class="tools row">
          <button type="button" aria-pressed={!filter} onClick={() => setFilter(undefined)}>
            {calls.length} {calls.length === 1 ? 'call' : 'calls'}
          </button>
          {counts.map(
            ([kind, name, count]) =>
              count > 0 && (
                <span class="pair" key={kind}>
                  <button
                    type="button"
                    class={kind === 'failed' || kind === 'missed' ? 'bad' : undefined}
                    aria-pressed={filter === kind}
                    onClick={() => setFilter(filter === kind ? undefined : kind)}
                  >
                    {name} {count}
                  </button>
                  <button
                    type="button"
                    aria-label={`${name}: go to the next`}
                    title="Go to the next"
                    onClick={() => jump(kind)}
                  >
                    ↓
                  </button>
                </span>
              ),
          )}
        </div>
      )}
      {rounds.map(({ message, steps, answer }, index) => (
        <section class="round" key={index}>
          {filter && rounds.length > 1 && <p class="label">Round {index + 1}</p>}
          {message && shows(message) && (
            <div class={classOf('message', message)} tabIndex={-1}>
              <Folded text={message} query={query} />
            </div>
          )}
          {steps.map((step, at) =>
            step.type === 'call'
              ? shows(callText(step), hasFailed(step) && 'failed', step.missed && 'missed') && (
                  <Call key={at} call={step} mark={markOf(step, marks)} query={query} actions={inCall?.(step)} />
                )
              : shows(step.text) && (
                  <div key={at} class={classOf('remark', step.text)} tabIndex={-1}>
                    <Folded text={step.text} query={query} />
                  </div>
                ),
          )}
          {answer && shows(answer, 'answer') && (
            <div class={classOf('answer', answer)} tabIndex={-1}>
              <Markdown text={answer} highlights={[...highlightsIn(index, marks), ...found(answer, query)]} />
            </div>
          )}
          {afterRound?.(index)}
        </section>
      ))}
    </div>
  )
}
