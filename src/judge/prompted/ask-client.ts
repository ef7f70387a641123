import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { type Client, findClient, signInAdvice } from '../../client/client.ts'
import { signIn } from '../../client/sign-in.ts'
import { attempt } from '../../system/deadline.ts'
import { ReplayerError } from '../../system/errors.ts'
import { describeFailure, runCommand } from '../../system/process/run-command.ts'
import { createRedactor } from '../../system/redact/redact.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { loadImporter } from '../../transcript/import.ts'
import { answerText, breaksOff } from '../../transcript/transcript.ts'
import type { JudgeContext } from '../judge.ts'
import { BARE_CLIENTS } from './bare-clients.ts'
import type { ClientJudgeName, ClientJudgeSettings } from './client-judge.ts'

interface Asked {
  type: ClientJudgeName
  client: Client
  settings: ClientJudgeSettings
  context: JudgeContext
}

const MOST_OUTPUT_BYTES = 16 * 1024 * 1024

async function askIn(folder: string, asked: Asked, input: string, signal?: AbortSignal): Promise<string> {
  const { type, client, settings, context } = asked
  const { usage } = context
  const { file } = await findClient(client, context.env)
  const [home, cwd, TMPDIR] = [path.join(folder, 'home'), path.join(folder, 'work'), path.join(folder, 'tmp')]
  for (const one of [home, cwd, TMPDIR]) fs.mkdirSync(one)
  const account = signIn(client, context.env, home)
  const listed = Object.fromEntries(['PATH', ...(settings.env ?? [])].map((name) => [name, context.env[name]]))
  const env = { ...account.env, ...listed, HOME: home, USERPROFILE: home, TMPDIR }
  const launch = await BARE_CLIENTS[type](settings, { file, home, env })
  const limits = { signal, timeoutSeconds: settings.timeout, mostBytes: MOST_OUTPUT_BYTES }
  usage.calls++
  const result = await account.during(() =>
    runCommand([file, ...launch.args], { cwd, env: { ...env, ...launch.env }, input, ...limits }),
  )
  const importTranscript = await loadImporter()
  const output = account.redact(result.stdout.toString())
  const imported = await attempt(async () => importTranscript(output, { name: client.title, format: launch.format }))
  const { transcript, fault } = imported ?? {}
  for (const figure of ['inputTokens', 'cachedTokens', 'outputTokens', 'cost'] as const) {
    const amount = transcript?.usage?.[figure]
    if (amount) usage[figure] = (usage[figure] ?? 0) + amount
  }
  // A provider may quote its key in an error, and a listed variable need not look like one.
  const hide = createRedactor({ secrets: (settings.env ?? []).flatMap((name) => context.env[name] ?? []) })
  const redact = (text: string): string => context.redact(hide(account.redact(text)))
  const said = fault ? oneLine(redact(fault), 800) : result.failure && describeFailure(client.program, result, redact)
  if (said) throw new ReplayerError(`${client.title} could not judge: ${said}${signInAdvice(client, said)}`)
  if (!transcript || breaksOff(transcript))
    throw new ReplayerError(`${client.title} gave no whole reply as the judge. Try again, and check judge.args.`)
  return transcript.rounds.map(answerText).at(-1) ?? ''
}

/** Puts one prompt to a client, in an empty folder and an empty home, and returns its reply. */
export async function askClient(asked: Asked, prompt: string, signal?: AbortSignal): Promise<string> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-judge-'))
  const remove = (): void => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
  // It may hold a copy of the user's login.
  process.once('exit', remove)
  try {
    return await askIn(folder, asked, prompt, signal)
  } finally {
    process.off('exit', remove)
    remove()
  }
}
