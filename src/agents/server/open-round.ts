import path from 'node:path'
import type { Project } from '../../config/project.ts'
import { readSkills } from '../../recording/skills.ts'
import { messageOf } from '../../system/errors.ts'
import { sha256 } from '../../system/files/hash.ts'
import { readBytes } from '../../system/files/read.ts'
import type { Redact } from '../../system/text/redact.ts'
import { callsOf } from '../../transcript/transcript.ts'
import { openChat } from '../autopilot/chat.ts'
import type { AgentEvent } from '../loop/run-agent.ts'
import { HeldText, hasMultilineSecrets } from './held-text.ts'
import { type ToolCall, toolCallOf } from './messages.ts'
import { Refusal } from './request.ts'
import type { StoredRound, Workspace, WorkspaceStore } from './workspace-store.ts'

/** The SHA-256 of each tracked skill file as it is on disk now, by its path in the project. */
export function skillHashes({ root, settings }: Project): Record<string, string> {
  const { files } = readSkills(root, settings.skills)
  return Object.fromEntries(files.map((file) => [file.path, sha256(readBytes(path.join(root, file.path)) ?? '')]))
}

/** A client takes the hashes that it was given as the skills behind every answer, so no others may be used. */
function requireSameSkills(project: Project, reported: Record<string, string> | undefined): void {
  if (!reported) return
  const now = skillHashes(project)
  const changed = Object.keys({ ...reported, ...now }).find((file) => reported[file] !== now[file])
  if (!changed) return
  throw new Refusal(412, `${changed} changed after this workspace was made. Make a new workspace, or clear this one.`)
}

export interface Backend {
  project: Project
  redact: Redact
  publish: boolean
  store: WorkspaceStore
}

type StreamEvent =
  | { type: 'text'; content: string }
  | ({ type: 'tool_call' | 'tool_result' } & ToolCall)
  | { type: 'done' }
  | { type: 'error'; kind: string; message: string }

/** What the file says while a round is open, so that it is already true if the server is killed. */
const CUT = { kind: 'interrupted', message: 'The server ended before the answer. Send the message again.' }
const STOPPED = { kind: 'stopped', message: 'The agent was stopped.' }

/** A round from its message until it is stored. */
export class OpenRound {
  readonly #backend: Backend
  readonly #id: string
  readonly #before: Workspace
  readonly #round: StoredRound
  readonly #stopper = new AbortController()
  #text: HeldText
  #send: (event: StreamEvent) => void = () => {}
  #ended?: Promise<void>

  /** Throws where the round cannot begin. Otherwise its message is stored. */
  constructor(backend: Backend, id: string, message: string) {
    this.#backend = backend
    this.#id = id
    this.#before = backend.store.read(id)
    requireSameSkills(backend.project, this.#before.skills)
    this.#round = { message: backend.redact(message), steps: [] }
    this.#text = this.#newText()
    this.#store({ ...this.#round, failure: CUT })
  }

  /** The workspace's rounds, with this one as far as it has come. */
  rounds(): StoredRound[] {
    return [...this.#before.rounds, this.#soFar()]
  }

  /** Runs the agent. The last event is `done` or `error`, and comes once the round is stored. It never rejects. */
  run(send: (event: StreamEvent) => void): Promise<void> {
    this.#send = send
    this.#ended = this.#answer()
      .catch((error: unknown): StoredRound => ({ ...this.#soFar(), failure: this.#fault(error) }))
      .then((round) => {
        this.#store(round)
        return round.failure
      })
      .catch((error: unknown) => this.#fault(error))
      .then((failure) => send(failure ? { type: 'error', ...failure } : { type: 'done' }))
    return this.#ended
  }

  /** Resolves once the round is stored. */
  async stop(): Promise<void> {
    this.#stopper.abort()
    await this.#ended
  }

  async #answer(): Promise<StoredRound> {
    const { project, redact, publish } = this.#backend
    const { signal } = this.#stopper
    const chat = await openChat(project, redact, { publish })
    try {
      const onEvent = (event: AgentEvent): void => this.#take(event)
      const run = await chat.say(this.#before.rounds, this.#round.message, { signal, onEvent })
      const failure = signal.aborted ? STOPPED : run.failure
      if (failure) return { ...this.#soFar(), failure: { ...failure, message: redact(failure.message) } }
      this.#say(this.#text.finish())
      requireSameSkills(project, this.#before.skills)
      return run.round
    } finally {
      chat.close()
    }
  }

  #take(event: AgentEvent): void {
    if (event.type === 'text') {
      this.#say(this.#text.add(event.delta))
      return
    }
    const { steps } = this.#round
    if (event.type === 'call') {
      this.#say(this.#text.finish())
      const remark = this.#text.shown.trim()
      if (remark) steps.push({ type: 'remark', text: remark })
      this.#text = this.#newText()
      steps.push(event.call)
    } else steps[steps.length - 1] = event.call
    this.#store({ ...this.#round, failure: CUT })
    const call = toolCallOf(event.call, this.#before.rounds.length, callsOf([this.#round]).length - 1)
    this.#send({ type: event.type === 'call' ? 'tool_call' : 'tool_result', ...call })
  }

  #say(content: string): void {
    if (content) this.#send({ type: 'text', content })
  }

  #newText(): HeldText {
    return new HeldText(this.#backend.redact, hasMultilineSecrets(this.#backend.project))
  }

  #soFar(): StoredRound {
    return { ...this.#round, partial: this.#text.shown || undefined }
  }

  #fault(error: unknown): NonNullable<StoredRound['failure']> {
    return { kind: 'server', message: this.#backend.redact(messageOf(error)) }
  }

  #store(round: StoredRound): void {
    const number = this.#before.rounds.length
    this.#backend.store.update(this.#id, ({ rounds }) => ({ rounds: rounds.toSpliced(number, 1, round) }))
  }
}
