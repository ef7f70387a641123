import { pause } from '../../system/deadline.ts'
import { singleSpaced } from '../../system/text/shorten.ts'
import { breaksOff, callsOf, type Round, type Transcript } from '../../transcript/transcript.ts'
import type { Conversation, RoundContext, Target } from '../target.ts'
import { CLEAN_UP_MS, type Stored, type Workspace, type WorkspaceApi } from './workspace-api.ts'

const MOST_READS = 5
const MOST_STREAMED_CHARS = 1_000_000

/** Makes a workspace with a Jira ticket as its source. `onCreated` may refuse it before any source is added. */
export async function newWorkspace(
  api: WorkspaceApi,
  name: string,
  ticket: string,
  signal: AbortSignal,
  onCreated?: (workspace: Workspace) => Promise<void>,
): Promise<Workspace> {
  const workspace = await api.create(name, signal)
  await onCreated?.(workspace)
  try {
    await api.addSource(workspace.id, ticket, signal)
    await api.prepare(workspace.id, signal)
  } catch (error) {
    // The caller has no conversation to stop yet, and the first fault is the one to report.
    await api.stop(workspace.id).catch(() => {})
    throw error
  }
  return workspace
}

/** Runs each trial in a new workspace, with the case's ticket as its source. */
export function investibookTarget(api: WorkspaceApi): Target<Transcript> {
  return {
    async open({ case: ticket, trial, signal }): Promise<Conversation<Transcript>> {
      const { id, skills } = await newWorkspace(api, `replayer ${ticket} trial ${trial}`, ticket, signal)
      return { ...existingConversation(api, id, 0, false), ...(skills && { skills }) }
    },
  }
}

function isSettled(transcript: Transcript): boolean {
  return !breaksOff(transcript) && callsOf(transcript.rounds).every(({ status }) => status !== 'stuck')
}

function indexOfMessage(rounds: readonly Round[], message: string): number {
  const wanted = singleSpaced(message)
  return rounds.findLastIndex((round) => singleSpaced(round.message).includes(wanted))
}

/** A backend may reword a message, and an event log leaves it out. A greeting in a list of messages answers nothing. */
function indexOfAnyMessage(rounds: readonly Round[], { format }: Stored): number {
  const listsMessages = ['workspace', 'openai-chat', 'anthropic-messages'].includes(format)
  return rounds.findIndex(({ message }) => message || !listsMessages)
}

/** Carries on in a workspace, after the rounds that it already holds. Others may be using one that is `shared`. */
export function existingConversation(
  api: WorkspaceApi,
  workspace: string,
  earlierRounds: number,
  shared = true,
): Conversation<Transcript> {
  let known = earlierRounds
  let keepsWording = false
  let mayStop = !shared
  let inFlight: { message: string; streamed: string } | undefined

  async function stream(message: string, { signal, onCall }: RoundContext): Promise<void> {
    const round = { message, streamed: '' }
    inFlight = round
    let busy = false
    if (shared) mayStop = false
    await api.diagnose(workspace, message, {
      signal,
      onCall,
      onText(text) {
        if (round.streamed.length < MOST_STREAMED_CHARS) round.streamed += text
      },
      onTry(status) {
        // Once the agent is found busy, the run is someone else's until this message is accepted.
        busy = status === 409 || (busy && !(status && status < 300))
        const refused = status !== undefined && status >= 400 && status < 500
        mayStop = !busy && !(shared && refused)
      },
    })
  }

  /** The store may lag behind the end marker. */
  async function newRounds(message: string, signal: AbortSignal): Promise<Transcript> {
    const route = api.route('read', workspace)
    for (let reads = 1; ; reads++) {
      const stored = await api.read(workspace, signal)
      const { messageCount: _, ...whole } = stored.transcript
      const added = whole.rounds.slice(known)
      const isLast = reads === MOST_READS
      const own = indexOfMessage(added, message)
      const from = own < 0 && isLast && !keepsWording ? indexOfAnyMessage(added, stored) : own
      const transcript = { ...whole, rounds: added.slice(from) }
      if (from >= 0 && (isLast || isSettled(transcript))) {
        known = whole.rounds.length
        keepsWording = own >= 0
        return transcript
      }
      if (isLast) throw api.fault(route, 'the stream ended, but no new round was stored for the message')
      if (!(await pause(api.pauseMs * reads, signal))) {
        throw api.fault(route, 'the stream ended, but its round was not yet stored whole', 'Raise `timeout`.')
      }
    }
  }

  return {
    workspace,
    async send(message, context): Promise<Transcript> {
      await stream(message, context)
      const transcript = await newRounds(message, context.signal)
      inFlight = undefined
      return transcript
    },
    async stop(): Promise<void> {
      if (mayStop) await api.stop(workspace)
    },
    /** What is stored, and what was streamed of a round that is not. */
    async partial(): Promise<Transcript> {
      const stored = await api.read(workspace, AbortSignal.timeout(CLEAN_UP_MS)).catch((error: unknown) => {
        if (!inFlight?.streamed) throw error
      })
      const transcript = stored?.transcript ?? { rounds: [], showsCalls: false }
      if (!inFlight?.streamed || transcript.rounds[known]?.answer) return transcript
      const streamed: Round = { message: inFlight.message, steps: [{ type: 'remark', text: inFlight.streamed }] }
      return { ...transcript, rounds: [...transcript.rounds, streamed] }
    },
  }
}
