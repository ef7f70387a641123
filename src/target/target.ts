/** One trial of one case. */
export interface TrialContext {
  case: string
  /** From 1. */
  trial: number
  /** The case's folder, which holds its `inputs/`. */
  folder: string
  /** Aborts on a timeout, Ctrl-C or `--bail`. */
  signal: AbortSignal
}

export interface RoundContext {
  /** From 0. */
  round: number
  /** Aborts on a timeout, Ctrl-C or `--bail`. */
  signal: AbortSignal
  /** Call it for each tool call as it happens, to have it counted in the progress lines. */
  onCall(): void
}

/** A fresh conversation with the agent. */
export interface Conversation {
  /** Runs one round. Returns it as text or JSON, in any format that `replayer import` reads. Throws if it failed. */
  send(message: string, context: RoundContext): Promise<string | object>
  /** Called after a round that failed or was interrupted, to end work that is still going on elsewhere. */
  stop?(): Promise<void>
  /** Called after `stop`. What it returns is kept under .replayer/ for debugging. */
  partial?(): Promise<unknown>
  /** The SHA-256 of each skill file that the agent has, by path. They must match the checkout. */
  skills?: Record<string, string>
  /** The backend's name for this conversation. */
  workspace?: string
}

/** An agent under test. The default export of a `module` target implements it. */
export interface Target {
  open(context: TrialContext): Conversation | Promise<Conversation>
}
