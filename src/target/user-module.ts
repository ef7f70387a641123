import { pathToFileURL } from 'node:url'
import { z } from 'zod'
import { messageOf, ReplayerError, systemCode } from '../system/errors.ts'
import { shown } from '../system/files/read.ts'
import { firstFault } from '../system/files/schema-fault.ts'
import type { Target } from './target.ts'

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

/** Loads a user's module. Each conversation that it opens is checked too. */
export async function openModule(file: string): Promise<Target> {
  const loaded: { default: Target } = await import(pathToFileURL(file).href).catch((error: unknown) => {
    const remedy =
      systemCode(error) === 'ERR_UNKNOWN_FILE_EXTENSION' ? ' This Node cannot run TypeScript: use a .mjs file.' : ''
    throw new ReplayerError(`Cannot load the target ${shown(file)}: ${messageOf(error)}.${remedy}`)
  })
  const target = conforming(loaded.default, targetShape, `The default export of ${shown(file)}`)
  const returned = `What \`open\` returned in ${shown(file)}`
  return { open: async (trial) => conforming(await target.open(trial), conversationShape, returned) }
}
