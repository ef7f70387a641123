/** A fault that the user can act on. Its message names the cause and the remedy, and is shown without a stack. */
export class ReplayerError extends Error {
  override readonly name = 'ReplayerError'
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** The code of a system error, such as ENOENT. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined
}

/** Reads what may be damaged, for a caller that can do without it. The grading that needs it says so. */
export function orNone<T>(read: () => T[]): T[] {
  try {
    return read()
  } catch {
    return []
  }
}
