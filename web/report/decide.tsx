import type { VNode } from 'preact'
import { useRef, useState } from 'preact/hooks'
import type { CaseOverview, Question, Result } from '../../src/report/html/page-data.ts'
import { isTaken, useWindowEvent } from '../shared/hooks.ts'
import { ask, describeFault } from '../shared/server.ts'
import { type Chosen, caseRoute } from './suite.ts'

export interface Queued extends Chosen {
  question: Question
}

const KEYS: Record<string, Result> = { m: 'met', n: 'unmet' }
const WORDS = { met: 'met', unmet: 'not met', undecided: 'undecided', error: 'no verdict' }

const isJudged = ({ judge }: Question): boolean => judge.result === 'met' || judge.result === 'unmet'
export const idOf = ({ owner, item, question }: Queued): string => `${owner.id} ${item.key} ${question.transcript}`

/** All that a person can settle: first what the judge could not. */
export function queueOf(cases: readonly CaseOverview[]): Queued[] {
  const all = cases.flatMap((owner) =>
    owner.items.flatMap((item) => (item.questions ?? []).map((question) => ({ owner, item, question }))),
  )
  return all.toSorted((a, b) => Number(isJudged(a.question)) - Number(isJudged(b.question)))
}

export function Progress({ queue }: { queue: readonly Queued[] }): VNode {
  const decided = queue.map(({ question }) => question).filter(({ decision }) => decision)
  const judged = decided.filter(isJudged)
  const agreed = judged.filter(({ judge, decision }) => judge.result === decision?.result).length
  const passed = judged.filter(({ judge, decision }) => judge.result === 'met' && decision?.result === 'unmet').length
  return (
    <output id="progress">
      {queue.length
        ? `${decided.length} of ${queue.length} decided.`
        : 'No item is prose, so there is no verdict to settle.'}
      {judged.length > 0 &&
        ` The judge agreed on ${agreed} of ${judged.length}${passed ? `, and wrongly passed ${passed}` : ''}.`}
    </output>
  )
}

/** What was typed and not yet saved. It outlasts a reload. */
interface Draft {
  result?: Result
  reason: string
}

interface Props {
  queued: Queued
  /** Whether the keys are this one's. */
  isActive: boolean
  /** Reads the case again, after a save or a refusal. */
  onDone(refusal: string, address: string): Promise<void>
  onFocus(): void
}

/** The judge's verdict on one transcript, and a person's. */
export function Decide({ queued, isActive, onDone, onFocus }: Props): VNode {
  const { owner, item, question } = queued
  const { judge, decision, transcript, isFirstRound } = question
  const stored = `draft ${idOf(queued)}`
  const [draft, setDraft] = useState<Draft>(() => JSON.parse(sessionStorage.getItem(stored) ?? '{"reason":""}'))
  const [fault, setFault] = useState('')
  const [field, isSaving] = [useRef<HTMLInputElement>(null), useRef(false)]
  const agreeing = draft.result === judge.result ? `Agrees with the judge: ${judge.reason}` : ''

  function change(next: Draft): void {
    sessionStorage.setItem(stored, JSON.stringify(next))
    setDraft(next)
  }
  function choose(result: Result): void {
    change({ ...draft, result })
    field.current?.focus()
  }
  useWindowEvent('keydown', (event) => {
    const result = isActive && !isTaken(event) && KEYS[event.key]
    if (!result) return
    event.preventDefault()
    choose(result)
  })

  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault()
    const reason = draft.reason.trim() || agreeing
    if (!draft.result || !reason)
      return setFault(draft.result ? 'Give a reason that a reviewer can check.' : 'Choose met or not met.')
    if (isSaving.current) return
    isSaving.current = true
    const address = location.hash
    const body = { key: item.key, text: item.text, transcript, result: draft.result, reason, replaces: decision }
    const refusal = await ask('POST', caseRoute(owner.id, '/decisions'), body).then(
      () => '',
      (error: unknown) => describeFault(error, 'review'),
    )
    isSaving.current = false
    setFault('')
    if (!refusal) {
      sessionStorage.removeItem(stored)
      setDraft({ reason: '' })
      field.current?.blur()
    }
    await onDone(refusal && `${refusal} Your reason was: ${reason}`, address)
  }

  return (
    <form
      class={`stack decide${draft.result || draft.reason ? ' drafted' : ''}`}
      data-question={idOf(queued)}
      onSubmit={save}
      onFocusIn={onFocus}
    >
      <p>
        <b>
          {isFirstRound && 'After the first round. '}The judge: {WORDS[judge.result]}.
        </b>{' '}
        <span class="muted">{judge.reason}</span>
      </p>
      {decision && (
        <p>
          <b>A person: {WORDS[decision.result]}.</b> <span class="muted">{decision.reason}</span>
        </p>
      )}
      <div class="row">
        <button type="button" aria-pressed={draft.result === 'met'} onClick={() => choose('met')}>
          Met {isActive && <kbd>m</kbd>}
        </button>
        <button type="button" aria-pressed={draft.result === 'unmet'} onClick={() => choose('unmet')}>
          Not met {isActive && <kbd>n</kbd>}
        </button>
        <input
          ref={field}
          aria-label="Reason"
          placeholder={agreeing ? 'Enter agrees with the judge' : 'Why?'}
          value={draft.reason}
          onInput={({ currentTarget }) => change({ ...draft, reason: currentTarget.value })}
        />
        <button type="submit" class="primary">
          Save
        </button>
      </div>
      {fault && (
        <p class="notice bad" role="alert">
          {fault}
        </p>
      )}
    </form>
  )
}
