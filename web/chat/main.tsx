import { render, type VNode } from 'preact'
import { useState } from 'preact/hooks'
import { keepToken, takeToken } from '../shared/server.ts'
import { Chats } from './chats.ts'
import { Conversation } from './conversation.tsx'
import { type Asked, ChatDialog } from './dialogs.tsx'

function SignIn({ chats }: { chats: Chats }): VNode {
  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
    event.preventDefault()
    keepToken(String(new FormData(event.currentTarget).get('token')).trim())
    chats.signIn = undefined
    void chats.poll()
  }
  return (
    <form class="stack centred" onSubmit={submit}>
      <h1>Autopilot</h1>
      <p class="muted">Enter the server's INVESTIBOOK_TOKEN, or open the link that it printed.</p>
      <input
        name="token"
        aria-label="Token"
        type="password"
        autocomplete="off"
        required
        ref={(input) => input?.focus()}
      />
      <button type="submit" class="primary">
        Open
      </button>
      <p class="bad" role="alert">
        {chats.signIn}
      </p>
    </form>
  )
}

function Page({ chats }: { chats: Chats }): VNode {
  const chat = chats.current
  const [showsList, setShowsList] = useState(false)
  const [asked, setAsked] = useState<Asked>()
  const listed = chats.list.find(({ id }) => id === chat.id)
  const name = listed ? listed.name || listed.id : 'New chat'
  function begin(): void {
    if (chat.id) history.pushState(null, '', '/')
    chats.open('')
    setShowsList(false)
  }
  return (
    <div class={showsList ? 'page on-list' : 'page'}>
      <nav aria-label="Chats">
        <header>
          <h1>Autopilot</h1>
          <button type="button" onClick={begin}>
            New chat
          </button>
          <button type="button" class="narrow" onClick={() => setShowsList(false)}>
            Close
          </button>
        </header>
        <ol>
          {chats.list.map(({ id, name: own, updated_at: updated, busy }) => (
            <li key={id}>
              <a href={`#${id}`} aria-current={id === chat.id ? 'page' : undefined} onClick={() => setShowsList(false)}>
                <span>{own || id}</span>
                {busy ? (
                  <small class="working">Working…</small>
                ) : (
                  <small class="muted">
                    {new Date(updated).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })}
                  </small>
                )}
              </a>
            </li>
          ))}
        </ol>
      </nav>
      <main>
        <header>
          <button type="button" class="narrow" aria-expanded={showsList} onClick={() => setShowsList(true)}>
            Chats
          </button>
          <h2>{name}</h2>
          {listed &&
            (['rename', 'clear', 'delete'] as const).map((kind) => (
              <button type="button" key={kind} class="quiet" onClick={() => setAsked({ kind })}>
                {kind.charAt(0).toUpperCase() + kind.slice(1)}
              </button>
            ))}
        </header>
        <Conversation chats={chats} chat={chat} onPostmortem={(round) => setAsked({ kind: 'postmortem', round })} />
      </main>
      {asked && <ChatDialog chats={chats} chat={chat} name={name} asked={asked} onClose={() => setAsked(undefined)} />}
    </div>
  )
}

function draw(): void {
  render(
    chats.signIn === undefined ? <Page chats={chats} /> : <SignIn chats={chats} />,
    document.getElementById('page') ?? document.body,
  )
}

function openAddressed(): void {
  if (location.hash.startsWith('#token=')) chats.signIn = undefined
  takeToken()
  chats.open(/^#(ws-\w+)$/.exec(location.hash)?.[1] ?? '')
}

const chats = new Chats(draw)
addEventListener('hashchange', openAddressed)
document.addEventListener('visibilitychange', () => chats.poll())
openAddressed()
void chats.follow()
