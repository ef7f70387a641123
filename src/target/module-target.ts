import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { z } from 'zod'
import type { Project } from '../config/project.ts'
import { messageOf, ReplayerError, systemCode } from '../system/errors.ts'
import { shown } from '../system/files/read.ts'
import { firstFault } from '../system/files/schema-fault.ts'
import type { Conversation, Target } from './target.ts'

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

/** An agent behind a file of the user's, whose default export is a target. */
export async function moduleTarget(settings: { path: string }, { root, env }: Project): Promise<Target> {
  const file = path.resolve(root, settings.path)
  // The module reads process.env, as it would in any other program.
  Object.assign(process.env, env)
  const loaded: { default: Target } = await import(pathToFileURL(file).href).catch((error: unknown) => {
    const remedy =
      systemCode(error) === 'ERR_UNKNOWN_FILE_EXTENSION' ? ' This Node cannot run TypeScript: use a .mjs file.' : ''
    throw new ReplayerError(`Cannot load the target ${shown(file)}: ${messageOf(error)}.${remedy}`)
  })
  const target = conforming(loaded.default, targetShape, `The default export of ${shown(file)}`)
  return {
    async open(context): Promise<Conversation> {
      return conforming(await target.open(context), conversationShape, `What \`open\` returned in ${shown(file)}`)
    },
  }
}
