import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { CaseOverview, ItemOverview } from '../../src/report/html/page-data.ts'
import { plural } from '../shared/hooks.ts'
import { includes } from '../shared/marked-text.tsx'
import { addressOf, worstOf } from './address.ts'
import { Rates, SIGNS, Sign } from './signs.tsx'
import type { Chosen, Suite } from './suite.ts'

const PAGE = 40
const BELOW = 'below the base'

const isOfKind = (item: ItemOverview, kind: string): boolean =>
  kind === BELOW ? Boolean(item.fall) : item.outcome === kind

/** The items that the filters leave, by case. A match in a case's name or transcripts leaves all of its items. */
export function filtered(suite: Suite, kinds: readonly string[], query: string): CaseOverview[] {
  return suite.cases.flatMap((owner) => {
    const ofKind = owner.items.filter((item) => !kinds.length || kinds.some((kind) => isOfKind(item, kind)))
    if (!ofKind.length || !query || includes(`${owner.id} ${owner.title}`, query))
      return ofKind.length ? { ...owner, items: ofKind } : []
    const named = ofKind.filter(({ text }) => includes(text, query))
    const items = named.length || !suite.textOf(owner).includes(query.toLowerCase()) ? named : ofKind
    return items.length ? { ...owner, items } : []
  })
}

interface Props {
  suite: Suite
  shown: readonly CaseOverview[]
  current: Chosen
  kinds: readonly string[]
  query: string
  onKinds(kinds: string[]): void
  onQuery(query: string): void
}

export function CaseList({ suite, shown, current, kinds, query, onKinds, onQuery }: Props): VNode {
  const [most, setMost] = useState(PAGE)
  const [showsRates, setShowsRates] = useState(false)
  const list = useRef<HTMLOListElement>(null)
  const all = suite.cases.flatMap(({ items }) => items)
  const { base } = suite.overview
  // The chosen case is always drawn, but not the thousand before it.
  const at = shown.findIndex(({ id }) => id === current.owner.id)
  const drawn = [...shown.slice(0, most), ...(at >= most ? shown.slice(at, at + 1) : [])]
  useLayoutEffect(
    () => list.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' }),
    [current.owner.id],
  )

  const link = (owner: CaseOverview, item: ItemOverview): VNode => (
    <a
      key={item.key}
      href={addressOf({ owner, item })}
      tabIndex={-1}
      title={item.title}
      aria-label={`${owner.id}, ${item.outcome}: ${item.title}`}
      class={owner.id === current.owner.id && item.key === current.item.key ? 'chosen' : undefined}
    >
      <Sign outcome={item.outcome} green={item.green} />
      {showsRates && (
        <>
          <span class="title">{item.title}</span>
          <Rates item={item} />
        </>
      )}
    </a>
  )

  return (
    <nav class="cases" aria-label="Cases">
      <div class="stack filters">
        <input
          id="search"
          type="search"
          aria-label="Search"
          placeholder="Search checks and transcripts"
          value={query}
          onInput={({ currentTarget }) => onQuery(currentTarget.value)}
        />
        <div class="row">
          {[BELOW, ...Object.keys(SIGNS)].map((kind) => {
            const count = all.filter((item) => isOfKind(item, kind)).length
            const isOn = kinds.includes(kind)
            return (
              (count > 0 || isOn) && (
                <button
                  type="button"
                  key={kind}
                  aria-pressed={isOn}
                  onClick={() => onKinds(isOn ? kinds.filter((one) => one !== kind) : [...kinds, kind])}
                >
                  {kind} <span class="muted">{count.toLocaleString('en')}</span>
                </button>
              )
            )
          })}
        </div>
        <div class="row apart">
          <output class="muted">{plural(shown.length, 'case')}, worst first</output>
          <button type="button" class="quiet" onClick={() => setShowsRates(!showsRates)}>
            {showsRates ? 'Hide' : 'Show'} pass rates
          </button>
        </div>
      </div>
      <ol ref={list}>
        {drawn.map((owner) => (
          <li key={owner.id} aria-current={owner.id === current.owner.id}>
            <a class="name" href={addressOf({ owner, item: worstOf(owner) })}>
              <b>{owner.id}</b> <span class="muted">{owner.title}</span>
            </a>
            <div class={showsRates ? 'plot' : 'cells'}>{owner.items.map((item) => link(owner, item))}</div>
          </li>
        ))}
        {shown.length > most && (
          <li>
            <button type="button" onClick={() => setMost(most + 5 * PAGE)}>
              Show more of {plural(shown.length - most, 'other case')}
            </button>
          </li>
        )}
        {base && base.removed.length > 0 && (
          <li>
            <details>
              <summary class="muted">Removed since the base: {base.removed.length}</summary>
              <ul class="removed">
                {base.removed.map((line) => (
                  <li key={line}>{line}</li>
                ))}
              </ul>
            </details>
          </li>
        )}
      </ol>
    </nav>
  )
}
