import path from 'node:path'
import type { Project } from '../../config/project.ts'
import { readSkills } from '../../recording/skills.ts'
import { messageOf } from '../../system/errors.ts'
import { sha256 } from '../../system/files/hash.ts'
import { readBytes } from '../../system/files/read.ts'
import { Refusal } from '../../system/local-server.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { callsOf } from '../../transcript/transcript.ts'
import { openChat } from '../autopilot/chat.ts'
import type { AgentEvent } from '../loop/run-agent.ts'
import { HeldText, unitOf } from './held-text.ts'
import { type StreamEvent, toolCallOf } from './messages.ts'
import type { StoredRound, WorkspaceStore } from './workspace-store.ts'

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

type Send = (event: StreamEvent) => void

/** What the file says while a round is open, so that it is already true if the server is killed. */
const CUT = { kind: 'interrupted', message: 'The server ended before the answer. Send the message again.' }
const STOPPED = { kind: 'stopped', message: 'The agent was stopped.' }

/** A round from its message until it is stored. */
export interface OpenRound {
  /** The workspace's rounds, with this one as far as it has come. */
  rounds(): StoredRound[]
  /** Runs the agent. The last event is `done` or `error`, and comes once the round is stored. It never rejects. */
  run(send: Send): Promise<void>
  /** Resolves once the round is stored. */
  stop(): Promise<void>
}

/** Throws where the round cannot begin. Otherwise its message is stored, with `retry` in place of a last round that failed. */
export function openRound(
  { project, redact, publish, store }: Backend,
  id: string,
  message: string,
  retry = false,
): OpenRound {
  const stored = store.read(id)
  const before = retry && stored.rounds.at(-1)?.failure ? { ...stored, rounds: stored.rounds.slice(0, -1) } : stored
  requireSameSkills(project, before.skills)
  const number = before.rounds.length
  const round: StoredRound = { message: redact(message), steps: [] }
  const stopper = new AbortController()
  const unit = unitOf(project)
  let text = new HeldText(redact, unit)
  let ended: Promise<void> | undefined

  const soFar = (): StoredRound => ({ ...round, partial: text.shown || undefined })
  const fault = (error: unknown): StoredRound['failure'] => ({ kind: 'server', message: redact(messageOf(error)) })
  const save = (now: StoredRound): void =>
    store.update(id, ({ rounds }) => ({ rounds: rounds.toSpliced(number, 1, now) }))

  async function answer(send: Send): Promise<StoredRound> {
    function say(content: string): void {
      if (content) send({ type: 'text', content })
    }
    function onEvent(event: AgentEvent): void {
      if (event.type === 'text') {
        say(text.add(event.delta))
        return
      }
      if (event.type === 'retract') {
        if (text.shown) send(event)
        text = new HeldText(redact, unit)
        return
      }
      const { steps } = round
      if (event.type === 'call') {
        say(text.finish())
        const remark = text.shown.trim()
        if (remark) steps.push({ type: 'remark', text: remark })
        text = new HeldText(redact, unit)
        steps.push(event.call)
      } else steps[steps.length - 1] = event.call
      save({ ...round, failure: CUT })
      const call = toolCallOf(event.call, number, callsOf([round]).length - 1)
      send({ type: event.type === 'call' ? 'tool_call' : 'tool_result', ...call })
    }
    const { signal } = stopper
    const chat = await openChat(project, redact, { publish })
    try {
      let history = before.rounds.filter(({ failure }) => !failure?.isTooLong)
      let run = await chat.say(history, round.message, { signal, onEvent })
      // No tool may run twice, so only a round that has made no call is tried again with less.
      while (run.failure?.isTooLong && history.length && !round.steps.length) {
        onEvent({ type: 'retract' })
        const answered = history.filter(({ failure }) => !failure)
        history = answered.length < history.length ? answered : history.slice(Math.ceil(history.length / 2))
        run = await chat.say(history, round.message, { signal, onEvent })
      }
      const forgotten = before.rounds.filter((one) => !one.failure && !history.includes(one)).length
      if (run.signatures.calls.some(Boolean)) round.signatures = run.signatures
      const failure = signal.aborted ? STOPPED : run.failure
      if (failure) return { ...soFar(), failure: { ...failure, message: redact(failure.message) } }
      say(text.finish())
      requireSameSkills(project, before.skills)
      return { ...run.round, signatures: round.signatures, forgotten: forgotten || undefined }
    } finally {
      chat.close()
    }
  }

  save({ ...round, failure: CUT })
  return {
    rounds: () => [...before.rounds, soFar()],
    run(send): Promise<void> {
      ended = answer(send)
        .catch((error: unknown): StoredRound => ({ ...soFar(), failure: fault(error) }))
        .then((last) => {
          save(last)
          return last.failure
        })
        .catch(fault)
        .then((failure) => send(failure ? { type: 'error', ...failure } : { type: 'done' }))
      return ended
    },
    async stop(): Promise<void> {
      stopper.abort()
      await ended
    },
  }
}
