import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { z } from 'zod'
import { section, text } from '../config/schema-parts.ts'
import { messageOf, ReplayerError, systemCode } from '../system/errors.ts'
import { shown } from '../system/files/read.ts'
import { firstFault } from '../system/files/schema-fault.ts'
import { loadImporter } from '../transcript/import.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { checkIsolation, isolateKeys, isolationIdentity, isolationWish } from './isolate.ts'
import type { Conversation, Target, TargetType } from './target.ts'

const schema = section({ type: z.literal('module'), path: text, ...isolateKeys }).superRefine(checkIsolation)

const method = z.custom((value) => typeof value === 'function', 'expected a function')
const targetShape = z.object({ open: method })
const conversationShape = z.object({
  send: method,
  stop: method.optional(),
  partial: method.optional(),
  skills: z.record(z.string(), z.string()).optional(),
  workspace: z.string().optional(),
})

/** Checks a value and keeps it as it is, so that its methods keep their `this`. */
function conforming<T>(value: T, shape: z.ZodType, what: string): T {
  const { error } = shape.safeParse(value)
  if (!error) return value
  throw new ReplayerError(`${what} does not fit the Target type (${firstFault(error).message}). See docs/live.md.`)
}

async function load(file: string): Promise<Target> {
  const loaded: { default: Target } = await import(pathToFileURL(file).href).catch((error: unknown) => {
    const remedy =
      systemCode(error) === 'ERR_UNKNOWN_FILE_EXTENSION' ? ' This Node cannot run TypeScript: use a .mjs file.' : ''
    throw new ReplayerError(`Cannot load the target ${shown(file)}: ${messageOf(error)}.${remedy}`)
  })
  return conforming(loaded.default, targetShape, `The default export of ${shown(file)}`)
}

/** The user's conversation, with each reply imported. It may learn its workspace only as it goes. */
function importing(own: Conversation): Conversation<Transcript> {
  return {
    async send(message, context): Promise<Transcript> {
      const reply = await own.send(message, context)
      const importTranscript = await loadImporter()
      const printed = typeof reply === 'string' ? reply : (JSON.stringify(reply) ?? '')
      return importTranscript(printed, { name: "the agent's reply", plainFallback: reply !== null }).transcript
    },
    stop: own.stop?.bind(own),
    partial: own.partial?.bind(own),
    // A conversation written before `close` meant something may use the name for its own ends.
    close: () => (typeof own.close === 'function' ? own.close() : undefined),
    skills: own.skills,
    get workspace(): string | undefined {
      return own.workspace
    },
  }
}

/** An agent behind a file of the user's, whose default export is a target. */
export const userModule: TargetType<z.infer<typeof schema>> = {
  schema,
  identity: (own) => ({ path: path.posix.normalize(own.path), ...isolationIdentity(own) }),
  sandbox: (own) => (own.isolate ? { ...isolationWish(own), isInProcess: true } : undefined),
  words: (own) => [own.path],
  async open(own, { project: { root, env } }): Promise<Target<Transcript>> {
    const file = path.resolve(root, own.path)
    // The module reads process.env, as it would in any other program.
    Object.assign(process.env, env)
    const target = await load(file)
    const returned = `What \`open\` returned in ${shown(file)}`
    return { open: async (trial) => importing(conforming(await target.open(trial), conversationShape, returned)) }
  },
}
