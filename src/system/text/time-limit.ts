import { type Context, createContext, Script } from 'node:vm'

let sandbox: { context: Context; script: Script } | undefined

/** Runs synchronous work and throws if it takes too long. Only node:vm can interrupt a regular expression. */
export function withinTime<T>(milliseconds: number, work: () => T): T {
  sandbox ??= { context: createContext(), script: new Script('work()') }
  sandbox.context.work = work
  try {
    return sandbox.script.runInContext(sandbox.context, { timeout: milliseconds })
  } finally {
    sandbox.context.work = undefined
  }
}
