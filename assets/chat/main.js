import { byId, element, fill } from '../report/elements.js'
import { call, chat, hasToken, keepToken, Refusal } from './api.js'
import { applyEvent, blocksOf, draw } from './conversation.js'

const POLL_MS = 700
/** The key code of a key that an input method took. Safari ends the composition before it sends that key. */
const IME_KEY = 229
const input = byId('message')

/** The workspace on show. Work for an earlier view finds that it has been left, and changes nothing. */
let view

function askForToken(why) {
  byId('app').hidden = true
  byId('sign-in').hidden = false
  byId('refused').textContent = why
  byId('token').focus()
}

function complain(error) {
  if (error.name === 'AbortError') return
  if (error.status === 401) askForToken('The server did not accept the token.')
  else if (error instanceof Refusal) byId('notice').textContent = error.message
  else byId('notice').textContent = 'The server cannot be reached. Check that replayer serve is running.'
}

function show(shown, change = {}) {
  Object.assign(shown, change)
  if (shown !== view) return
  draw(view.blocks)
  if (!view.busy && document.activeElement === byId('stop')) input.focus()
  byId('stop').hidden = !view.busy
  byId('send').hidden = view.busy
  byId('conversation').ariaBusy = String(view.busy)
  byId('state').textContent = view.busy ? 'Working… Esc stops it.' : 'Enter sends. Shift+Enter adds a line.'
}

async function listWorkspaces() {
  const { workspaces } = await call('GET', '')
  const list = byId('workspaces')
  const focused = list.contains(document.activeElement) && document.activeElement.hash
  const entry = ({ id, name, updated_at: updated }) =>
    element(
      'a',
      { href: `#${id}`, 'aria-current': id === view.id ? 'page' : undefined },
      element('span', {}, name || id),
      element('small.muted', {}, new Date(updated).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })),
    )
  const links = workspaces.map(entry)
  fill(
    list,
    links.map((link) => element('li', {}, link)),
  )
  links.find(({ hash }) => hash === focused)?.focus()
}

/** Shows what is stored, and keeps up with a round whose stream this page does not hold. */
async function follow(shown) {
  try {
    while (shown === view) {
      const { messages, busy = false } = await call('GET', `/${shown.id}/messages`)
      show(shown, { blocks: blocksOf(messages), busy })
      if (!busy) return
      await new Promise((resolve) => setTimeout(resolve, POLL_MS))
    }
  } finally {
    show(shown, { busy: false })
  }
}

async function open() {
  const token = /^#token=(.+)/.exec(location.hash)?.[1]
  if (token) {
    keepToken(token)
    history.replaceState(null, '', '/')
  }
  if (!hasToken()) return askForToken('')
  view?.left.abort()
  const id = /^#(ws-\w+)$/.exec(location.hash)?.[1]
  view = { id, blocks: [], busy: false, left: new AbortController() }
  byId('sign-in').hidden = true
  byId('app').hidden = false
  byId('notice').textContent = ''
  show(view)
  input.focus()
  await Promise.all([listWorkspaces(), id && follow(view)])
}

async function begin(shown, message) {
  if (!shown.id) {
    shown.id = (await call('POST', '', { name: message, report_skills: false })).id
    if (shown === view) history.replaceState(null, '', `#${shown.id}`)
  }
  return chat(shown.id, message, shown.left.signal)
}

async function send() {
  const [shown, message] = [view, input.value]
  if (shown.busy || !message.trim()) return
  const before = shown.blocks
  input.value = ''
  input.focus()
  byId('notice').textContent = ''
  show(shown, { busy: true, blocks: [...before, { kind: 'user', text: message }] })
  byId('scroller').scrollTop = byId('scroller').scrollHeight
  const beginning = begin(shown, message)
  shown.begun = beginning.catch(() => {})
  try {
    const events = await beginning.catch((error) => {
      input.value ||= message
      show(shown, { blocks: before })
      throw error
    })
    listWorkspaces().catch(complain)
    for await (const event of events) {
      applyEvent(shown.blocks, event)
      show(shown)
    }
  } catch (error) {
    complain(error)
  }
  if (shown.id) await follow(shown)
  else show(shown, { busy: false })
}

async function stop() {
  const shown = view
  if (!shown?.busy) return
  await shown.begun
  if (shown.id) await call('POST', `/${shown.id}/stop`)
}

const isComposing = (event) => event.isComposing || event.keyCode === IME_KEY

/** Runs `action` in place of the event's default, where `applies` says so. */
function on(target, type, action, applies = () => true) {
  target.addEventListener(type, (event) => {
    if (!applies(event)) return
    event.preventDefault()
    action().catch(complain)
  })
}

on(byId('sign-in'), 'submit', () => {
  keepToken(byId('token').value.trim())
  byId('token').value = ''
  return open()
})
on(byId('new-chat'), 'click', () => {
  if (location.hash) history.pushState(null, '', '/')
  return open()
})
on(byId('composer'), 'submit', send)
on(input, 'keydown', send, (event) => event.key === 'Enter' && !event.shiftKey && !isComposing(event))
on(byId('stop'), 'click', stop)
on(document, 'keydown', stop, (event) => event.key === 'Escape' && !isComposing(event))
on(window, 'hashchange', open)
open().catch(complain)
