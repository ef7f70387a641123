import { diffArrays } from 'diff'
import type { ComponentChildren, VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import type { ShownCall, Timeline } from '../../src/report/html/page-data.ts'
import { Call, hasFailed } from '../shared/call.tsx'
import { plural } from '../shared/hooks.ts'
import { Markdown } from '../shared/markdown.tsx'
import { found } from '../shared/marked-text.tsx'
import { callsIn, highlightsIn, markOf } from '../shared/transcript.tsx'

const MOST_ALIKE_SHOWN = 3

interface Stretch {
  isAlike: boolean
  before: ShownCall[]
  after: ShownCall[]
}

/** Clients add a line of the model's own about each command, which differs from run to run. */
function keyOf({ name, arguments: given, status, missed }: ShownCall): string {
  const fields =
    given !== null && typeof given === 'object'
      ? Object.entries(given).filter(([key]) => key !== 'description')
      : [['', given]]
  return JSON.stringify([name, fields.sort(([a], [b]) => String(a).localeCompare(String(b))), status, missed])
}

function aligned(before: ShownCall[], after: ShownCall[]): Stretch[] {
  const stretches: Stretch[] = []
  const [left, right] = [[...before], [...after]]
  for (const { added, removed, count } of diffArrays(before.map(keyOf), after.map(keyOf))) {
    const isAlike = !added && !removed
    if (stretches.at(-1)?.isAlike !== isAlike) stretches.push({ isAlike, before: [], after: [] })
    stretches.at(-1)?.before.push(...left.splice(0, added ? 0 : count))
    stretches.at(-1)?.after.push(...right.splice(0, removed ? 0 : count))
  }
  return stretches
}

export function describeCost({ usage = {}, rounds, showsCalls }: Timeline): string {
  const { inputTokens = 0, outputTokens = 0, cost, seconds } = usage
  const calls = callsIn(rounds)
  const failed = calls.filter(hasFailed).length
  return [
    showsCalls && `${plural(calls.length, 'call')}${failed ? ` (${failed} failed)` : ''}`,
    inputTokens + outputTokens > 0 && plural(inputTokens + outputTokens, 'token'),
    cost && `$${cost < 0.01 ? cost.toPrecision(2) : cost.toFixed(2)}`,
    seconds && `${seconds < 10 ? seconds.toFixed(1) : Math.round(seconds)} s`,
  ]
    .filter(Boolean)
    .join(' · ')
}

export function SkillDiff({ file, diff, isOpen }: { file: string; diff: string; isOpen: boolean }): VNode {
  const kinds: Record<string, string> = { '+': 'added', '-': 'dropped', '@': 'muted' }
  return (
    <details class="diff" open={isOpen}>
      <summary>
        <code>{file}</code>
      </summary>
      <pre>
        {diff.split('\n').map((line, at) => (
          <span key={at} class={kinds[line.charAt(0)]}>
            {line.replace(/^@ /, '') || ' '}
          </span>
        ))}
      </pre>
    </details>
  )
}

interface Props {
  before: Timeline
  after: Timeline
  /** The chosen item's place in the rubric. */
  item: number
  query: string
  /** What chooses each side's trial. */
  heads: [ComponentChildren, ComponentChildren]
}

/** Both answers side by side, and the calls aligned to show where the runs parted. */
export function BeforeAfter({ before, after, item, query, heads }: Props): VNode {
  const stretches = useMemo(() => aligned(callsIn(before.rounds), callsIn(after.rounds)), [before, after])
  const [opened, setOpened] = useState<number[]>([])
  const marksOf = (side: Timeline): NonNullable<Timeline['evidence'][number]>['marks'] =>
    side.evidence[item]?.marks ?? []
  const parting = stretches.findIndex(({ isAlike }) => !isAlike)
  const calls = (side: Timeline, own: ShownCall[], sign?: string): VNode => (
    <div class={`round ${sign ?? ''}`}>
      {own.map((call) => (
        <Call key={call.number} call={call} mark={markOf(call, marksOf(side))} query={query} />
      ))}
    </div>
  )
  const answers = (side: Timeline, name: string, head: ComponentChildren): VNode => (
    <section class="stack" aria-label={name}>
      <header>
        <div class="row">
          <h3>{name}</h3>
          {head}
        </div>
        <small class="muted">{describeCost(side)}</small>
      </header>
      {side.rounds.map(({ answer = '*No answer.*' }, round) => (
        <div class="answer" key={round}>
          {side.rounds.length > 1 && <p class="label">{round ? `After follow-up ${round}` : 'Unaided'}</p>}
          <Markdown text={answer} highlights={[...highlightsIn(round, marksOf(side)), ...found(answer, query)]} />
        </div>
      ))}
    </section>
  )
  return (
    <>
      <div class="sides">
        {answers(before, 'Before', heads[0])}
        {answers(after, 'After', heads[1])}
      </div>
      {stretches.length > 0 && (
        <h3>
          Calls <span class="muted">{parting < 0 && 'are the same on both sides'}</span>
        </h3>
      )}
      <div class="aligned">
        {stretches.map((stretch, at) => {
          const isMarked =
            stretch.before.some((call) => markOf(call, marksOf(before))) ||
            stretch.after.some((call) => markOf(call, marksOf(after)))
          if (stretch.isAlike && stretch.after.length > MOST_ALIKE_SHOWN && !opened.includes(at) && !isMarked)
            return (
              <button type="button" key={at} class="quiet" onClick={() => setOpened([...opened, at])}>
                Show {stretch.after.length} calls that both made
              </button>
            )
          return (
            <div key={at}>
              {at === parting && <p class="parting label">The runs part here</p>}
              <div class={stretch.isAlike ? 'sides alike' : 'sides'}>
                {calls(before, stretch.before, stretch.isAlike ? undefined : 'only-before')}
                {calls(after, stretch.after, stretch.isAlike ? undefined : 'only-after')}
              </div>
            </div>
          )
        })}
      </div>
    </>
  )
}
