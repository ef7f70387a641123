import { EventSourceParserStream } from 'eventsource-parser/stream'
import type { Message } from '../../src/agents/server/messages.ts'
import { ask, describeFault, hasToken, Refusal, request } from '../shared/server.ts'
import { applyEvent, type ChatRound, roundsOf } from './rounds.ts'

const API = '/api/workspace'
/** A longer draft could not be sent, and would fill the browser's storage. */
const MOST_STORED = 1_000_000
const POLL_MS = { busy: 500, idle: 1500 }
/** One poll that fails is no outage. */
const FAILED_POLLS_SHOWN = 3

/** A poll that hangs would hold up all later ones. */
const read = <T>(path: string): Promise<T> => ask<T>('GET', path, undefined, AbortSignal.timeout(10_000))

export interface Listed {
  id: string
  name: string
  updated_at: string
  busy: boolean
}

/** The API's refusals are worded for programs. */
const WORDS: Record<number, string> = {
  404: 'This chat was deleted, perhaps in another tab.',
  409: 'This chat is still answering another message. Yours is kept here.',
  413: 'This message is over 1 MB. Send a part of it.',
}

/** One conversation. All that is done to it lands here, whichever chat is in view by then. */
export class Chat {
  /** Empty until its first message. */
  id: string
  rounds: ChatRound[] = []
  isBusy = false
  notice = ''
  /** How its line in the list looked when its rounds were read. */
  stamp?: string
  /** Set while this page sends its message and reads the answer, which a poll must then not overwrite. */
  sending?: { accepted: Promise<unknown>; leave: AbortController }
  /** Counts what this page did to it, so that a reply from before that is dropped. */
  version = 0
  #tooLarge?: string

  constructor(id: string) {
    this.id = id
  }

  get draft(): string {
    return this.#tooLarge ?? sessionStorage.getItem(`draft ${this.id}`) ?? ''
  }

  set draft(text: string) {
    this.#tooLarge = text.length > MOST_STORED ? text : undefined
    if (text && !this.#tooLarge) sessionStorage.setItem(`draft ${this.id}`, text)
    else sessionStorage.removeItem(`draft ${this.id}`)
  }

  route(part = ''): string {
    return `${API}/${this.id}${part}`
  }
}

/** The page's state, kept in step with the server. */
export class Chats {
  list: Listed[] = []
  current = new Chat('')
  /** Set while the page asks for the token, to why it does. */
  signIn = hasToken() ? undefined : ''
  readonly #all = new Map<string, Chat>()
  readonly #draw: () => void
  #failedPolls = 0

  constructor(draw: () => void) {
    this.#draw = draw
  }

  get isOffline(): boolean {
    return this.#failedPolls >= FAILED_POLLS_SHOWN
  }

  open(id: string): void {
    if (id && id === this.current.id) return
    // A browser has few connections to one server. The round goes on without this one.
    const { sending } = this.current
    void sending?.accepted.then(
      () => sending.leave.abort(),
      () => {},
    )
    this.current = this.#all.get(id) ?? new Chat(id)
    if (id) this.#all.set(id, this.current)
    this.#draw()
    void this.poll()
  }

  /** Follows what other tabs and programs do, for as long as the page lives. */
  async follow(): Promise<never> {
    for (;;) {
      await new Promise((resolve) => setTimeout(resolve, this.current.isBusy ? POLL_MS.busy : POLL_MS.idle))
      if (!document.hidden) await this.poll()
    }
  }

  async poll(): Promise<void> {
    if (this.signIn !== undefined) return
    const chat = this.current
    try {
      this.list = (await read<{ workspaces: Listed[] }>(API)).workspaces
      const listed = this.list.find(({ id }) => id === chat.id)
      const stamp = `${listed?.updated_at} ${listed?.busy}`
      if (chat.id && (listed?.busy || stamp !== chat.stamp)) await this.#read(chat, stamp)
      this.#failedPolls = 0
    } catch (error) {
      if (error instanceof Refusal && error.status === 401) this.signIn = 'The server did not accept the token.'
      else this.#failedPolls++
    }
    this.#draw()
  }

  async #read(chat: Chat, stamp?: string): Promise<void> {
    const { version } = chat
    if (chat.sending) return
    try {
      const { messages, busy = false } = await read<{ messages: Message[]; busy?: boolean }>(chat.route('/messages'))
      if (version === chat.version) Object.assign(chat, { rounds: roundsOf(messages), isBusy: busy, stamp })
      if (!busy && chat.notice === WORDS[409]) chat.notice = ''
    } catch (error) {
      if (!(error instanceof Refusal) || error.status === 401) throw error
      Object.assign(chat, { isBusy: false, stamp, notice: WORDS[error.status] ?? error.message })
    }
  }

  async #begin(chat: Chat, message: string, retry: boolean, signal: AbortSignal): Promise<Response> {
    if (!chat.id) {
      const { id } = await ask<{ id: string }>('POST', API, { name: message.slice(0, 2000), report_skills: false })
      const isInView = chat === this.current
      const typed = isInView ? chat.draft : ''
      if (isInView) chat.draft = ''
      this.#all.set(id, Object.assign(chat, { id }))
      chat.draft = typed
      if (isInView) history.replaceState(null, '', `#${id}`)
    }
    return request('POST', chat.route('/chat'), { message, retry, detach: true }, signal)
  }

  /** Sends the draft, or with `retry` the message of a last round that failed. A message that is refused goes back to the draft. */
  async send(chat: Chat, retry = false): Promise<void> {
    const before = chat.rounds
    const message = retry ? (before.at(-1)?.message ?? '') : chat.draft
    if (chat.isBusy || !message.trim()) return
    if (!retry) chat.draft = ''
    const leave = new AbortController()
    const accepted = this.#begin(chat, message, retry, leave.signal)
    const rounds = [...(retry ? before.slice(0, -1) : before), { message, steps: [] }]
    Object.assign(chat, { rounds, isBusy: true, notice: '', sending: { accepted, leave }, version: chat.version + 1 })
    this.#draw()
    const response = await accepted.catch((error: unknown) => {
      if (!retry) chat.draft = [message, chat.draft].filter(Boolean).join('\n\n')
      const notice = (error instanceof Refusal && WORDS[error.status]) || describeFault(error, 'serve')
      Object.assign(chat, { rounds: before, isBusy: false, notice })
    })
    this.#draw()
    void this.poll()
    const events = response?.body
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream())
      .getReader()
    // Where the stream breaks, polling takes over.
    const next = (): Promise<{ value?: { data: string } }> | undefined => events?.read().catch(() => ({}))
    for (let event = (await next())?.value; event; event = (await next())?.value) {
      applyEvent(rounds, JSON.parse(event.data))
      this.#draw()
    }
    Object.assign(chat, { sending: undefined, stamp: undefined })
    await this.poll()
  }

  async stop(chat: Chat): Promise<void> {
    try {
      await chat.sending?.accepted
      if (chat.isBusy) await ask('POST', chat.route('/stop'))
    } catch (error) {
      chat.notice ||= describeFault(error, 'serve')
    }
    await this.poll()
  }

  async rename(chat: Chat, name: string): Promise<void> {
    await ask('PUT', chat.route('/name'), { name })
    await this.poll()
  }

  async clear(chat: Chat): Promise<void> {
    await ask('POST', chat.route('/stop'))
    await ask('DELETE', chat.route('/messages'))
    Object.assign(chat, { rounds: [], notice: '', version: chat.version + 1 })
    await this.poll()
  }

  async remove(chat: Chat): Promise<void> {
    await ask('DELETE', chat.route())
    chat.draft = ''
    this.#all.delete(chat.id)
    location.replace('#')
  }
}
