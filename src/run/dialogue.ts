import { attempt, withDeadline } from '../system/deadline.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { versionedJson } from '../system/files/versioned-json.ts'
import { relativeTo } from '../system/files/walk.ts'
import { scratchPath, writeFile } from '../system/files/write.ts'
import { oneLine } from '../system/text/shorten.ts'
import { latestRound, repeatsHistory } from '../target/reply.ts'
import type { Conversation } from '../target/target.ts'
import { whyNoAnswer } from '../transcript/reading/non-answer.ts'
import { redactJson, redactTranscript } from '../transcript/redact-transcript.ts'
import { breaksOff, callsOf, describeCall, type Round, type Transcript } from '../transcript/transcript.ts'
import { UsageMeter } from '../transcript/usage.ts'
import type { Activity } from './progress.ts'
import type { Session } from './session.ts'

/** Keeps what a failed run leaves behind under .replayer/partial/, and returns its path. */
export function keepPartial(session: Session, name: string, content: object): string {
  const { root } = session.project
  const file = scratchPath(root, 'partial', `${name.replace(/[^\p{L}\p{N}._-]+/gu, '-')}.json`)
  const redacted = redactJson(JSON.parse(JSON.stringify(content)), session.redact)
  writeFile(file, versionedJson({ version: 1 }, { partial: redacted }))
  return relativeTo(root, file)
}

function union(before: string[] = [], added: string[] = []): string[] | undefined {
  return before.length || added.length ? [...new Set([...before, ...added])] : undefined
}

/** Where the agent did say something, what it was and why it is no answer. */
function lastWords(rounds: readonly Round[]): string {
  const last = rounds.at(-1)?.steps.at(-1)
  const why = last?.type === 'remark' && whyNoAnswer(last.text)
  return why ? ` Its last text is ${why}: ${oneLine(last.text.slice(-300), 300)}` : ''
}

/** Says why a transcript is worthless as a trial, if it is. */
type Objection = (transcript: Transcript) => string | undefined

/** One live conversation, round by round. Its transcript is redacted as it grows. */
export class Dialogue {
  transcript: Transcript = { showsCalls: true, rounds: [] }
  readonly #session: Session
  readonly #conversation: Conversation<Transcript>
  readonly #activity: Activity
  readonly #objection?: Objection
  /** Unredacted, and only in memory: it is compared with what the agent prints again. */
  readonly #history: Round[] = []
  readonly #meter = new UsageMeter()
  /** Only the agent's time: the judge works between rounds. */
  #milliseconds = 0

  constructor(session: Session, conversation: Conversation<Transcript>, activity: Activity, objection?: Objection) {
    this.#objection = objection
    this.#session = session
    this.#conversation = conversation
    this.#activity = activity
  }

  /** Runs a round. If it fails in any way, the remote run is stopped and what there is of it is kept. */
  async say(message: string): Promise<void> {
    try {
      await this.#runRound(message)
    } catch (error) {
      await attempt(() => this.#conversation.stop?.())
      const latest = await attempt(() => this.#conversation.partial?.())
      const partial = {
        error: messageOf(error),
        workspace: this.#conversation.workspace,
        transcript: this.transcript,
        latest,
      }
      const kept = await attempt(() => keepPartial(this.#session, this.#activity.name, partial))
      throw new ReplayerError(`${messageOf(error)}${kept ? `\nWhat there was of the run is in ${kept}` : ''}`)
    }
  }

  async #runRound(message: string): Promise<void> {
    const { project, progress, redact, signal: run } = this.#session
    const activity = this.#activity
    const round = this.#history.length
    activity.round = round
    progress.note(activity, round ? 'following up' : 'started')
    const started = performance.now()
    const reply = await withDeadline(project.settings.timeout, run, (signal) =>
      this.#conversation.send(message, {
        round,
        history: structuredClone(this.#history),
        signal,
        onCall: () => void activity.calls++,
      }),
    )
    this.#milliseconds += performance.now() - started
    if (repeatsHistory(reply, this.#history)) this.#meter.restate(reply.usage, reply.usageOf)
    else this.#meter.add(reply.usage, reply.usageOf)
    const raw = latestRound(reply, message, this.#history)
    this.#history.push(...raw.rounds)
    const { rounds, showsCalls, model, skillsLoaded, skillsInjected, unread } = redactTranscript(
      raw,
      redact,
      this.#history,
    )
    const before = this.transcript
    const loadedBefore = round ? before.skillsLoaded : []
    this.transcript = {
      showsCalls: before.showsCalls && showsCalls,
      model: model ?? before.model,
      skillsLoaded: skillsLoaded && loadedBefore && [...new Set([...loadedBefore, ...skillsLoaded])],
      skillsInjected: union(before.skillsInjected, skillsInjected),
      unread: union(before.unread, unread),
      usage: { ...this.#meter.total, seconds: Math.ceil(this.#milliseconds) / 1000 },
      rounds: [...before.rounds, ...rounds],
    }
    activity.calls = callsOf(this.transcript.rounds).length
    const stuck = callsOf(rounds).find(({ status }) => status === 'stuck')
    if (stuck) throw new ReplayerError(`The round ended with a tool call stuck at running: ${describeCall(stuck)}.`)
    if (breaksOff(this.transcript))
      throw new ReplayerError(`The round ended before the agent gave an answer.${lastWords(rounds)}`)
    const objection = this.#objection?.(this.transcript)
    if (objection) throw new ReplayerError(objection)
  }
}

/** One round outside any trial, with the same deadline, progress and care after a failure. */
export function sendMessage(
  session: Session,
  name: string,
  conversation: Conversation<Transcript>,
  message: string,
): Promise<void> {
  return session.diagnose(() =>
    session.progress.show(name, (activity) => new Dialogue(session, conversation, activity).say(message)),
  )
}
