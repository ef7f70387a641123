import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { z } from 'zod'
import { argumentList, section } from '../../config/schema-parts.ts'
import { ReplayerError } from '../../system/errors.ts'
import { digest } from '../../system/files/hash.ts'
import { withLf } from '../../system/files/read.ts'
import { type CommandResult, describeFailure, runCommand } from '../../system/process/run-command.ts'
import { decode } from '../../system/text/encoding.ts'
import { oneLine } from '../../system/text/shorten.ts'
import type { Judge, JudgeContext, JudgeType } from '../judge.ts'
import { LIMITS, promptedJudge } from './prompted-judge.ts'
import { parseOrNothing } from './verdict-lists.ts'

const schema = section({ type: z.literal('command'), command: argumentList, ...LIMITS })
type Settings = z.infer<typeof schema>

export const command: JudgeType<Settings> = {
  schema,
  id: ({ command: [program = '', ...args] }) =>
    `command ${path.basename(program)} ${digest(JSON.stringify(args)).slice(0, 8)}`,
  open: commandJudge,
  consultant: (settings, context) => ({ maxInputChars: settings.maxInputChars, ask: commandAsker(settings, context) }),
}

const MOST_REPLY_BYTES = 4 * 1024 * 1024
/** They find what to run through the project's manifest. */
const RUNNERS = ['npm', 'npx', 'pnpm', 'yarn', 'bun', 'bunx', 'uv', 'poetry', 'make']

const tokens = z.number().nonnegative().catch(0)
/** What `claude -p --output-format json` prints. */
const envelopeSchema = z.object({
  type: z.literal('result'),
  is_error: z.boolean().optional(),
  subtype: z.string().default('success'),
  result: z.string().default(''),
  structured_output: z.unknown().optional(),
  usage: z
    .object({
      input_tokens: tokens,
      cache_creation_input_tokens: tokens,
      cache_read_input_tokens: tokens,
      output_tokens: tokens,
    })
    .optional(),
})

function needsProject(command: readonly string[], root: string): boolean {
  const namesFile = (word: string): boolean => {
    const file = path.join(root, word)
    if (!word || path.isAbsolute(word) || !fs.existsSync(file)) return false
    // A subcommand such as `exec` may share its name with a folder.
    return /[./\\]/.test(word) || fs.statSync(file).isFile()
  }
  // The parts too, for `--config=judge.toml` and `sh -c "./judge.sh --fast"`.
  const words = command.flatMap((word) => [word, ...word.split(/[\s='"]+/)])
  return RUNNERS.includes(path.parse(command[0] ?? '').name) || words.some(namesFile)
}

/** An empty folder keeps a coding assistant from the project's instructions, hooks and expected answers. */
async function inWorkingFolder(
  command: readonly string[],
  root: string,
  run: (cwd: string) => Promise<CommandResult>,
): Promise<CommandResult> {
  if (needsProject(command, root)) return run(root)
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-judge-'))
  try {
    return await run(folder)
  } finally {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
  }
}

function textOf({ stdout }: CommandResult): string | undefined {
  try {
    return withLf(decode(stdout, 'The reply'))
  } catch {
    return undefined
  }
}

/** Puts the prompt on a program's standard input, and reads the reply from its standard output. */
function commandAsker(
  settings: Settings,
  { root, env, redact, usage }: JudgeContext,
): (prompt: string, shape: unknown, signal?: AbortSignal) => Promise<string> {
  const { command, timeout } = settings
  const [program = ''] = command
  const failure = (what: string): ReplayerError => new ReplayerError(redact(`The judge's command ${what}`))

  function unwrap(output: string): string {
    const parsed = parseOrNothing(output)
    const envelope = envelopeSchema.safeParse(Array.isArray(parsed) ? parsed.at(-1) : parsed).data
    if (!envelope) return output
    const { usage: used, result, subtype, structured_output: structured } = envelope
    if (used) {
      usage.inputTokens += used.input_tokens + used.cache_creation_input_tokens + used.cache_read_input_tokens
      usage.outputTokens += used.output_tokens
    }
    if (envelope.is_error || subtype !== 'success') {
      throw failure(`\`${program}\` reported an error: ${oneLine(redact(result || subtype), 300)}`)
    }
    return structured ? JSON.stringify(structured) : result
  }

  return async (input, _shape, signal) => {
    usage.calls++
    const options = { input, signal, timeoutSeconds: timeout, mostBytes: MOST_REPLY_BYTES }
    const result = await inWorkingFolder(command, root, (cwd) =>
      runCommand(command, { ...options, cwd, env: { ...env, PWD: cwd } }),
    )
    const output = textOf(result)
    if (result.failure) {
      // `claude -p` says on standard output that it is not logged in.
      const said = describeFailure(program, { ...result, stderr: result.stderr.trim() || (output ?? '') }, redact)
      throw failure(signal?.aborted ? said : `${said.replace(/\.?$/, '.')} Check judge.command and judge.timeout.`)
    }
    if (output === undefined) throw failure(`\`${program}\` printed something other than UTF-8 text. Check its locale.`)
    return unwrap(output)
  }
}

export function commandJudge(settings: Settings, context: JudgeContext): Judge {
  return promptedJudge(commandAsker(settings, context), settings.maxInputChars, context.redact)
}
