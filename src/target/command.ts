import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { z } from 'zod'
import { argumentList, section } from '../config/schema-parts.ts'
import type { TrialSandbox } from '../sandbox/trial-sandbox.ts'
import { attempt } from '../system/deadline.ts'
import { ReplayerError } from '../system/errors.ts'
import { withLf } from '../system/files/read.ts'
import { statOf } from '../system/files/walk.ts'
import { type Observation, ok, problem } from '../system/observation.ts'
import { findProgram } from '../system/process/programs.ts'
import { describeFailure, runCommand } from '../system/process/run-command.ts'
import type { Redact } from '../system/redact/redact.ts'
import { decode } from '../system/text/encoding.ts'
import { oneLine } from '../system/text/shorten.ts'
import { FORMATS } from '../transcript/formats.ts'
import { type Imported, loadImporter, MOST_TRANSCRIPT_BYTES } from '../transcript/import.ts'
import { redactTranscript } from '../transcript/redact-transcript.ts'
import { describeRefused } from '../transcript/refused-calls.ts'
import { answerText, callsOf, type Round, type Transcript } from '../transcript/transcript.ts'
import { checkIsolation, isolateKeys, isolationIdentity, isolationWish } from './isolate.ts'
import type { Conversation, TargetContext, TargetType, TrialContext } from './target.ts'

const schema = section({
  type: z.literal('command'),
  command: argumentList,
  format: z.enum(FORMATS).optional(),
  ...isolateKeys,
}).superRefine(checkIsolation)
type Own = z.infer<typeof schema>

/** Runs `work` with the rounds so far in a file that only this user can read. */
async function withHistory<T>(rounds: readonly Round[], work: (file: string) => Promise<T>): Promise<T> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-history-'))
  try {
    const file = path.join(folder, 'history.json')
    const listed = rounds.map((round) => ({ message: round.message, steps: round.steps, answer: answerText(round) }))
    fs.writeFileSync(file, JSON.stringify({ version: 1, rounds: listed }))
    return await work(file)
  } finally {
    fs.rmSync(folder, { recursive: true, force: true })
  }
}

/** What keeps a client's stream from saying anything about the skill. */
function troubleIn({ fault, transcript }: Imported, redact: Redact): string | undefined {
  if (fault) return `its output says: ${oneLine(redact(fault), 800)}`
  if (!callsOf(transcript.rounds).some(({ refused }) => refused)) return undefined
  const remedy = 'Permit them in the command, or use a client target and list them under "tools": see docs/clients.md.'
  return `its client denied these calls: ${describeRefused([redactTranscript(transcript, redact)])}.\n${remedy}`
}

function converse(
  { command, format }: Own,
  { project, redact }: TargetContext,
  trial: TrialContext,
  sandbox?: TrialSandbox,
): Conversation<Transcript> {
  const name = `the output of \`${command[0]}\``
  let printed = ''
  return {
    async send(message, { round, history, signal }): Promise<Transcript> {
      const importTranscript = await loadImporter()
      const result = await withHistory(history, (file) => {
        const env = {
          REPLAYER_CASE: trial.case,
          REPLAYER_TRIAL: String(trial.trial),
          REPLAYER_ROUND: String(round),
          REPLAYER_HISTORY: file,
        }
        const call = { input: message, mostBytes: MOST_TRANSCRIPT_BYTES, signal }
        return sandbox
          ? sandbox.run(command, { ...call, env, shows: [file] })
          : runCommand(command, { ...call, cwd: project.root, env: { ...project.env, ...env } })
      })
      printed = result.stdout.toString('utf8', 0, 1 << 20)
      const read = (): Imported =>
        importTranscript(withLf(decode(result.stdout, name)), { name, format, plainFallback: true })
      // A client says why it failed in its stream, and often nothing on standard error.
      const imported = result.failure ? await attempt(read) : read()
      const trouble = imported && troubleIn(imported, redact)
      if (trouble)
        throw new ReplayerError(`\`${command[0]}\` ${result.failure ?? 'exited with code 0'}, and ${trouble}`)
      if (result.failure || !imported) throw new ReplayerError(describeFailure(command[0] ?? '', result, redact))
      return imported.transcript
    },
    partial: async () => printed,
  }
}

/** An agent that is a program: it reads a round's message on standard input, and prints the round. */
export const command: TargetType<Own> = {
  schema,
  identity: (own) => ({ command: own.command, ...isolationIdentity(own) }),
  sandbox: isolationWish,
  words: (own) => own.command,
  open: async (own, context) => ({ open: (trial, sandbox) => converse(own, context, trial, sandbox) }),
  async *examine({ command: [program = ''] }, { root, env }): AsyncIterable<Observation> {
    const found = /[/\\]/.test(program) ? statOf(path.resolve(root, program)) : findProgram(program, env)
    yield found
      ? ok(`The target's program, ${program}, is there. It was not run.`)
      : problem(`The target's program, ${program}, was not found. Install it, or mend "command" in replayer.yaml.`)
  },
}
