import type { VNode } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Proposal } from '../../src/report/html/page-data.ts'
import { Dialog } from '../shared/dialog.tsx'
import { ask, describeFault } from '../shared/server.ts'
import { caseRoute } from './suite.ts'

/** What a check is to be made of. */
export type Source = { words: string } | { trial: number; call: number }

/** The words that are selected within one answer. */
export function useSelectedWords(): string {
  const [words, setWords] = useState('')
  useLayoutEffect(() => {
    function read(): void {
      const selection = getSelection()
      const around = selection?.rangeCount ? selection.getRangeAt(0).commonAncestorContainer : undefined
      const element = around instanceof Element ? around : around?.parentElement
      setWords(element?.closest('.answer') ? String(selection).trim().slice(0, 500) : '')
    }
    document.addEventListener('selectionchange', read)
    return () => document.removeEventListener('selectionchange', read)
  }, [])
  return words
}

function describe({ results, problem }: Proposal): string {
  return (
    problem ??
    `Met in ${results.filter((result) => result === 'met').length} of ${results.length} ${results.length === 1 ? 'trial' : 'trials'}`
  )
}

/** Proposes exact checks, each tried on the case's trials. Nothing is written until one is confirmed. */
export function AddCheck({
  id,
  source,
  onAdded,
  onClose,
}: {
  id: string
  source: Source
  onAdded(words: string): Promise<void>
  onClose(): void
}): VNode {
  const [offered, setOffered] = useState<Proposal[]>([])
  const [check, setCheck] = useState('')
  const [tried, setTried] = useState<Proposal>()
  const latest = useRef('')
  const propose = (body: object): Promise<Proposal[]> =>
    ask<Proposal[]>('POST', caseRoute(id, '/proposals'), body).catch((error: unknown) => [
      { check: '', results: [], problem: describeFault(error, 'review') },
    ])

  function choose(proposal?: Proposal): void {
    latest.current = proposal?.check ?? ''
    setCheck(latest.current)
    setTried(proposal)
  }
  async function type(text: string): Promise<void> {
    latest.current = text
    setCheck(text)
    const [proposal] = await propose({ check: text })
    if (latest.current === text) setTried(proposal)
  }
  useEffect(() => {
    void propose(source).then((all) => {
      setOffered(all)
      choose(all[0])
    })
  }, [])

  async function add(): Promise<void> {
    const { added } = await ask<{ added: boolean }>('POST', caseRoute(id, '/checks'), { check })
    await onAdded(`cases/${id}/expected.md ${added ? 'now has' : 'already had'} the check: ${check}`)
  }

  return (
    <Dialog
      title="Add an exact check"
      action="Add to expected.md"
      command="review"
      isDisabled={!tried || Boolean(tried.problem)}
      onSubmit={add}
      onClose={onClose}
    >
      <label>
        The check
        <input class="check" value={check} onInput={({ currentTarget }) => type(currentTarget.value)} />
      </label>
      <output class={tried?.problem ? 'bad' : 'muted'}>{tried ? describe(tried) : 'Trying it…'}</output>
      <div class="offers">
        {offered.map(
          (one) =>
            one.check && (
              <button type="button" key={one.check} aria-pressed={one.check === check} onClick={() => choose(one)}>
                <code>{one.check}</code> <small class="muted">{one.problem ? 'cannot be used' : describe(one)}</small>
              </button>
            ),
        )}
      </div>
    </Dialog>
  )
}
