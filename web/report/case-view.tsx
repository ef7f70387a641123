import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { Evidence, ShownCall, Timeline } from '../../src/report/html/page-data.ts'
import { Markdown } from '../shared/markdown.tsx'
import { jumpTo, Transcript } from '../shared/transcript.tsx'
import { type Address, addressOf, LIST } from './address.ts'
import { BeforeAfter, describeCost, SkillDiff } from './before-after.tsx'
import { Rates, Sign } from './signs.tsx'
import type { Suite } from './suite.ts'

const IN_TRIAL: Record<string, string> = { pass: 'met', assisted: 'met after a follow-up', fail: 'not met' }
const MOST_OPEN_DIFFS = 2

/** The first trial that is as wanted, or else the first. The incident is never chosen unasked. */
function firstWhere(timelines: readonly Timeline[], item: number, passes: boolean): number {
  return Math.max(
    0,
    timelines.findIndex(({ name, evidence }) => name !== 'Incident' && (evidence[item]?.outcome === 'pass') === passes),
  )
}

function Trials({
  timelines,
  item,
  chosen,
  onChoose,
}: {
  timelines: readonly Timeline[]
  item: number
  chosen: number
  onChoose(at: number): void
}): VNode {
  return (
    <span class="row trials">
      {timelines.map(({ name, evidence }, at) => {
        const outcome = evidence[item]?.outcome
        return (
          <button
            type="button"
            key={name}
            title={name}
            aria-pressed={at === chosen}
            aria-label={`${name}: ${outcome ? (IN_TRIAL[outcome] ?? outcome) : 'not graded'}`}
            onClick={() => onChoose(at)}
          >
            {outcome && <Sign outcome={outcome} />}
            {timelines.length > 3 && at !== chosen ? name.replace(/^\w+ /, '') : name}
          </button>
        )
      })}
    </span>
  )
}

function Grounds({ evidence, name, onJump }: { evidence: Evidence; name: string; onJump(): void }): VNode {
  return (
    <dl class="grounds">
      <dt>{name.toLowerCase()}</dt>
      <dd>
        {IN_TRIAL[evidence.outcome] ?? evidence.outcome}
        {evidence.marks.length > 0 && (
          <button type="button" class="quiet" onClick={onJump}>
            Go to quote
          </button>
        )}
      </dd>
      {evidence.lines.map(([label, text]) => (
        <>
          <dt>{label}</dt>
          <dd class="words">{text}</dd>
        </>
      ))}
    </dl>
  )
}

interface Props {
  suite: Suite
  address: Address
  query: string
  /** What a review adds under the chosen item, and to an opened call. */
  underItem?(trial: number): ComponentChildren
  inCall?(trial: number, call: ShownCall): ComponentChildren
}

/** One case: its items, why the chosen one came out as it did, and the transcripts. */
export function CaseView({ suite, address, query, underItem, inCall }: Props): VNode {
  const { owner, item, notice } = address
  const { rootCause, notes, remarks, timelines, before, skills } = useMemo(() => suite.detail(owner), [owner])
  const place = owner.items.findIndex(({ key }) => key === item.key)
  const opening = useRef(firstWhere(timelines, place, false))
  const trial = address.trial !== undefined && timelines[address.trial] ? address.trial : opening.current
  opening.current = trial
  const [baseTrial, setBaseTrial] = useState(() => firstWhere(before, place, true))
  const [compares, setCompares] = useState(!suite.isReview)
  const [now, then] = [timelines[trial], before[baseTrial]]
  const evidence = now?.evidence[place]
  const root = useRef<HTMLElement>(null)
  const diffs = skills.flatMap((at) => suite.overview.base?.skills[at] ?? [])

  useLayoutEffect(() => {
    const chosen = root.current?.querySelector<HTMLElement>('.items > [aria-current=true]')
    if (address.isNamed) chosen?.scrollIntoView({ block: 'nearest' })
    if (address.isNamed && !document.activeElement?.matches('input')) chosen?.focus({ preventScroll: true })
  }, [item.key, address.isNamed])

  const jump = (): void => {
    const marks = ':is(mark, .call):is(.met, .unmet)'
    jumpTo(root.current?.querySelector<HTMLElement>(`.transcript ${marks}, .sides > :last-child ${marks}`))
  }
  const trials = (
    <Trials
      timelines={timelines}
      item={place}
      chosen={trial}
      onChoose={(at) => location.replace(addressOf(address, at))}
    />
  )

  return (
    <main ref={root} class="stack">
      <a class="back" href={LIST}>
        ‹ All cases
      </a>
      {notice && (
        <p class="notice" role="status">
          {notice}
        </p>
      )}
      {address.trial !== undefined && address.trial !== trial && (
        <p class="notice" role="status">
          The link's trial is no longer in the recording.
        </p>
      )}
      <h2>
        {owner.id} <span class="muted">{owner.title}</span>
      </h2>
      {[...(suite.overview.base?.notes ?? []), ...notes].map((note) => (
        <p key={note} class={note.includes('\n') ? 'notice' : 'muted'}>
          {note}
        </p>
      ))}
      {rootCause && (
        <details>
          <summary class="muted">Root cause</summary>
          <Markdown text={rootCause} />
        </details>
      )}
      <ol class="items">
        {owner.items.map((one, at) => (
          <li key={one.key} aria-current={at === place} tabIndex={-1}>
            <a href={addressOf({ owner, item: one }, timelines.length > 1 ? trial : undefined)}>
              <Sign outcome={one.outcome} green={one.green} />
              <span class="title">
                {one.title} {one.status && <small class={one.fall ? 'bad' : 'muted'}>{one.status}</small>}
              </span>
              <Rates item={one} />
            </a>
            {at === place && (
              <div class="stack why">
                {!(suite.isReview && one.outcome === 'undecided') &&
                  remarks[at]?.map((remark) => (
                    <p key={remark} class="words">
                      {remark}
                    </p>
                  ))}
                {now && evidence && <Grounds evidence={evidence} name={now.name} onJump={jump} />}
                {underItem?.(trial)}
                <small class="muted">
                  cases/{owner.id}/expected.md:{one.line}
                  {one.text !== one.title && ` · ${one.text}`}
                </small>
              </div>
            )}
          </li>
        ))}
      </ol>
      {then && now && (
        <div class="row">
          <button type="button" aria-pressed={compares} onClick={() => setCompares(true)}>
            Before and after
          </button>
          <button type="button" aria-pressed={!compares} onClick={() => setCompares(false)}>
            Transcript
          </button>
        </div>
      )}
      {then && now && compares ? (
        <BeforeAfter
          key={`${baseTrial} ${trial}`}
          before={then}
          after={now}
          item={place}
          query={query}
          heads={[
            <Trials key="before" timelines={before} item={place} chosen={baseTrial} onChoose={setBaseTrial} />,
            trials,
          ]}
        />
      ) : (
        now && (
          <>
            <div class="row">
              {trials}
              <small class="muted">{[now.source, describeCost(now)].filter(Boolean).join(' · ')}</small>
            </div>
            {!now.showsCalls && <p class="muted">This transcript is plain text, and cannot show calls.</p>}
            <Transcript
              key={trial}
              rounds={now.rounds}
              first={suite.isReview ? 'answer' : undefined}
              marks={evidence?.marks}
              query={query}
              inCall={inCall && ((call) => inCall(trial, call))}
            />
          </>
        )
      )}
      {(compares || !then) &&
        diffs.map((diff, at) => <SkillDiff key={diff.file} {...diff} isOpen={at < MOST_OPEN_DIFFS} />)}
    </main>
  )
}
