import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import type { Project } from '../config/project.ts'
import { ReplayerError } from '../system/errors.ts'
import { withLf } from '../system/files/read.ts'
import { describeFailure, runCommand } from '../system/process/run-command.ts'
import { decode } from '../system/text/encoding.ts'
import type { Redact } from '../system/text/redact.ts'
import type { Format } from '../transcript/formats.ts'
import { MOST_TRANSCRIPT_BYTES } from '../transcript/import.ts'
import { answerText, type Round, type Transcript } from '../transcript/transcript.ts'
import { readReply } from './reply.ts'
import type { Conversation, Target } from './target.ts'

interface CommandSettings {
  command: string[]
  format?: Format
}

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

/** An agent that is a program: it reads a round's message on standard input, and prints the round. */
export function commandTarget({ command, format }: CommandSettings, project: Project, redact: Redact): Target {
  const name = `the output of \`${command[0]}\``
  return {
    open(trial): Conversation {
      const history: Round[] = []
      let printed = ''
      return {
        async send(message, { round, signal }): Promise<Transcript> {
          const result = await withHistory(history, (file) =>
            runCommand(command, {
              cwd: project.root,
              env: {
                ...project.env,
                REPLAYER_CASE: trial.case,
                REPLAYER_TRIAL: String(trial.trial),
                REPLAYER_ROUND: String(round),
                REPLAYER_HISTORY: file,
              },
              input: message,
              mostBytes: MOST_TRANSCRIPT_BYTES,
              signal,
            }),
          )
          printed = result.stdout.toString('utf8', 0, 1 << 20)
          if (result.failure) throw new ReplayerError(describeFailure(command[0] ?? '', result, redact))
          const transcript = await readReply(withLf(decode(result.stdout, name)), { name, format, message, history })
          history.push(...transcript.rounds)
          return transcript
        },
        partial: async () => printed,
      }
    },
  }
}
