import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { CaseOverview } from '../../src/report/html/page-data.ts'
import { isTaken, useWindowEvent } from '../shared/hooks.ts'
import { describeFault } from '../shared/server.ts'
import { AddCheck, type Source, useSelectedWords } from './add-check.tsx'
import { type Address, addressOf } from './address.ts'
import { CaseView } from './case-view.tsx'
import { Decide, idOf, Progress, type Queued, queueOf } from './decide.tsx'
import type { Suite } from './suite.ts'

/** The case's view, with what a person can do to it. `onChange` redraws the page, once the suite has been read again. */
export function Review({
  suite,
  address,
  query,
  onChange,
}: {
  suite: Suite
  address: Address
  query: string
  onChange(): void
}): VNode {
  const { owner, item } = address
  const [source, setSource] = useState<Source>()
  const [said, setSaid] = useState<{ text: string; isFault?: boolean }>()
  const [activeId, setActiveId] = useState('')
  const words = useSelectedWords()
  const queue = queueOf(suite.cases)
  const ofItem = queue.filter((one) => one.owner.id === owner.id && one.item.key === item.key)
  const inTrial = (trial: number): Queued[] => ofItem.filter(({ question }) => question.trials.includes(trial))
  const activeIn = (own: readonly Queued[]): Queued | undefined =>
    own.find((one) => idOf(one) === activeId) ?? own.find(({ question }) => !question.decision) ?? own.at(-1)

  /** Goes to the next that nobody has decided, or with `step`, to a neighbour. */
  function move(from: Queued | undefined, step?: 1 | -1): void {
    const all = queueOf(suite.cases)
    const at = all.findIndex((one) => from && idOf(one) === idOf(from))
    const next = step
      ? all.at((Math.max(at, step < 0 ? 0 : -1) + step) % all.length)
      : [...all.slice(at + 1), ...all].find(({ question }) => !question.decision)
    if (!next) return
    const { trials } = next.question
    setActiveId(idOf(next))
    location.hash = addressOf(
      next,
      trials.find((trial) => next.owner.id === owner.id && trial === address.trial) ?? trials[0],
    )
  }
  const current = (): Queued | undefined => activeIn(address.trial === undefined ? ofItem : inTrial(address.trial))

  /** If the form went from under a reason that is being typed, the next letters would be shortcuts, and decide something unseen. */
  function keepsDraft(fresh: CaseOverview): boolean {
    const typing = document.querySelector<HTMLElement>('.decide.drafted')?.dataset.question
    return !typing || queueOf([fresh]).some((one) => idOf(one) === typing)
  }
  const catchUp = (): void => void suite.refresh(owner, keepsDraft).then(onChange, () => {})

  async function refresh(text: string, isFault = false): Promise<void> {
    const fault = await suite
      .refresh(owner, (fresh) => Boolean(text) || keepsDraft(fresh))
      .then(
        () => '',
        (error: unknown) => describeFault(error, 'review'),
      )
    setSaid(text || fault ? { text: text || fault, isFault: isFault || !text } : undefined)
    onChange()
  }

  useWindowEvent('focus', catchUp)
  useEffect(catchUp, [owner.id])
  useWindowEvent('keydown', (event) => {
    if (isTaken(event)) return
    if (event.key === 'j' || event.key === 'k') move(current(), event.key === 'j' ? 1 : -1)
    else if (event.key === 'c' && words) setSource({ words })
    else return
    event.preventDefault()
  })

  return (
    <div class="review">
      <CaseView
        key={owner.id}
        suite={suite}
        address={address}
        query={query}
        underItem={(trial) =>
          inTrial(trial).map((queued) => (
            <Decide
              key={idOf(queued)}
              queued={queued}
              isActive={queued === activeIn(inTrial(trial))}
              onFocus={() => setActiveId(idOf(queued))}
              onDone={async (refusal, from) => {
                await refresh(refusal, true)
                // The reader may have gone on meanwhile.
                if (!refusal && location.hash === from && !document.querySelector('.decide.drafted')) move(queued)
              }}
            />
          ))
        }
        inCall={(trial, { number }) => (
          <button type="button" onClick={() => setSource({ trial, call: number })}>
            Make this call a check…
          </button>
        )}
      />
      <footer class="stack">
        {said && (
          <p class={said.isFault ? 'notice bad' : 'notice'} role="alert">
            {said.text}
          </p>
        )}
        <div class="row apart">
          <Progress queue={queue} />
          <span class="row">
            {words ? (
              <button
                type="button"
                class="primary"
                onMouseDown={(event) => event.preventDefault()}
                onClick={() => setSource({ words })}
              >
                Make these words a check…
              </button>
            ) : (
              <small class="muted hint">Select words in an answer to make a check</small>
            )}
            {queue.length > 0 && (
              <>
                <button type="button" onClick={() => move(current(), -1)}>
                  Previous <kbd>k</kbd>
                </button>
                <button type="button" onClick={() => move(current(), 1)}>
                  Next <kbd>j</kbd>
                </button>
              </>
            )}
          </span>
        </div>
      </footer>
      {source && (
        <AddCheck
          id={owner.id}
          source={source}
          onClose={() => setSource(undefined)}
          onAdded={(text) => refresh(text).then(() => setSource(undefined))}
        />
      )}
    </div>
  )
}
