import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { plural, useWindowEvent } from '../shared/hooks.ts'
import { Markdown } from '../shared/markdown.tsx'
import { Transcript } from '../shared/transcript.tsx'
import type { Chat, Chats } from './chats.ts'

const NEAR_END_PIXELS = 60
/** The key code of a key that an input method took. Safari ends the composition before it sends that key. */
const IME_KEY = 229

const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === IME_KEY

interface Props {
  chats: Chats
  chat: Chat
  onPostmortem(round: number): void
}

function Ending({ chats, chat, index, onPostmortem }: Props & { index: number }): VNode {
  const { answer, partial, failure, forgotten } = chat.rounds[index] ?? {}
  const isLast = index === chat.rounds.length - 1
  const isStopped = failure?.kind === 'stopped'
  return (
    <>
      {partial && (
        <div class="answer partial">
          <Markdown text={partial} />
        </div>
      )}
      {isLast && chat.isBusy && <p class="muted working">Working…</p>}
      {failure && (
        <div class={`row failure ${isStopped ? 'muted' : 'notice bad'}`}>
          <span>
            {failure.isTooLong
              ? 'This did not fit the model, and is left out of the chat. Send less at a time.'
              : failure.message}
          </span>
          {isLast && !chat.isBusy && (
            <button type="button" onClick={() => chats.send(chat, true)}>
              Retry
            </button>
          )}
        </div>
      )}
      {answer && (
        <div class="row">
          <button type="button" class="quiet" onClick={() => onPostmortem(index)}>
            Bad answer? Make it a case
          </button>
          {forgotten && (
            <small class="muted">
              The model was not shown the first {plural(forgotten, 'message')}, which did not fit.
            </small>
          )}
        </div>
      )}
    </>
  )
}

export function Conversation(props: Props): VNode {
  const { chats, chat } = props
  const [scroller, field] = [useRef<HTMLDivElement>(null), useRef<HTMLTextAreaElement>(null)]
  const follows = useRef(true)
  const [, redraw] = useState('')

  useLayoutEffect(() => {
    if (follows.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight)
  })
  useLayoutEffect(() => {
    follows.current = true
    field.current?.focus()
  }, [chat])
  useWindowEvent('keydown', (event) => {
    if (event.key === 'Escape' && !isComposing(event) && !document.querySelector('dialog')) void chats.stop(chat)
  })

  function send(event: Event): void {
    event.preventDefault()
    follows.current = true
    field.current?.focus()
    void chats.send(chat)
  }
  const notice = chats.isOffline ? 'The server cannot be reached. Check that replayer serve is running.' : chat.notice

  return (
    <>
      <div
        class="scroller"
        ref={scroller}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          follows.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS
        }}
      >
        <div role="log" aria-label="Conversation" aria-busy={chat.isBusy}>
          {chat.rounds.length ? (
            <Transcript
              key={chat.id}
              rounds={chat.rounds}
              afterRound={(index) => <Ending {...props} index={index} />}
            />
          ) : (
            <p class="welcome muted">Ask about a failed workflow run, an issue or a pull request.</p>
          )}
        </div>
      </div>
      <form class="stack composer" onSubmit={send}>
        {notice && (
          <p class="notice bad" role="alert">
            {notice}
          </p>
        )}
        <textarea
          ref={field}
          rows={2}
          aria-label="Message"
          placeholder="Message autopilot"
          value={chat.draft}
          onInput={({ currentTarget }) => {
            chat.draft = currentTarget.value
            redraw(currentTarget.value)
          }}
          onKeyDown={(event) => event.key === 'Enter' && !event.shiftKey && !isComposing(event) && send(event)}
        />
        {/* Stop never takes Send's place, where the second click of two would land on it. */}
        <div class="row end">
          <small class="muted">{chat.isBusy ? 'Esc stops the answer.' : 'Enter sends. Shift+Enter adds a line.'}</small>
          {chat.isBusy && (
            <button type="button" onClick={() => chats.stop(chat).then(() => field.current?.focus())}>
              Stop
            </button>
          )}
          <button type="submit" class="primary" disabled={chat.isBusy}>
            Send
          </button>
        </div>
      </form>
    </>
  )
}
