import { type Context, createContext, Script } from 'node:vm'

const MOST_UNGUARDED_STEPS = 5e7

/** An upper bound on backtracking: each repeat multiplies the steps by the text's length, and each branch doubles them. */
function mayRunAway(source: string, text: string): boolean {
  if (/\)[*+?{]|\\[1-9k]|\{\d{3}/.test(source)) return true
  const repeats = source.match(/[*+?{]/g)?.length ?? 0
  const branches = 2 ** (source.split('|').length - 1)
  return branches * source.length * (text.length + 1) ** (repeats + 1) > MOST_UNGUARDED_STEPS
}

/** Runs a search with a user's pattern, and throws if it takes too long. The guard starts a thread, so it is spared where it can be. */
export function runPattern<T>(source: string, text: string, milliseconds: number, search: () => T): T {
  return mayRunAway(source, text) ? withinTime(milliseconds, search) : search()
}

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
