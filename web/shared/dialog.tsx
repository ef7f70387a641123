import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { describeFault } from './server.ts'

interface Props {
  title: string
  /** The words of the button that does it. Without them, the dialog can only be closed. */
  action?: string
  isDisabled?: boolean
  /** The command that serves the page. */
  command: string
  /** A fault is shown in the dialog, which keeps what was typed. */
  onSubmit(fields: FormData): Promise<void>
  onClose(): void
  children?: ComponentChildren
}

export function Dialog({ title, action, isDisabled, command, onSubmit, onClose, children }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null)
  const [state, setState] = useState<{ isBusy?: boolean; fault?: string }>({})
  useLayoutEffect(() => dialog.current?.showModal(), [])

  async function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }): Promise<void> {
    event.preventDefault()
    if (state.isBusy || isDisabled) return
    setState({ isBusy: true })
    await onSubmit(new FormData(event.currentTarget)).then(
      () => setState({}),
      (error: unknown) => setState({ fault: describeFault(error, command) }),
    )
  }

  return (
    <dialog ref={dialog} onClose={onClose} aria-label={title}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        {state.fault && (
          <p class="notice bad" role="alert">
            {state.fault}
          </p>
        )}
        <div class="row end">
          <button type="button" onClick={onClose}>
            {action ? 'Cancel' : 'Close'}
          </button>
          {action && (
            <button type="submit" class="primary" disabled={state.isBusy || isDisabled}>
              {action}
            </button>
          )}
        </div>
      </form>
    </dialog>
  )
}
