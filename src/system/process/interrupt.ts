import os from 'node:os'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const
type Listener = (...args: unknown[]) => void

/**
 * Makes Ctrl-C wait for `stop` before it has its usual effect, and returns a function that undoes that.
 * Listeners that are already there are set aside, because vitest's exit within a millisecond. A second Ctrl-C does not wait.
 */
export function beforeInterrupt(stop: () => Promise<void>): () => void {
  const setAside = SIGNALS.map((signal) => [signal, process.rawListeners(signal) as Listener[]] as const)
  let state: 'waiting' | 'stopping' | 'undone' = 'waiting'

  function undo(): void {
    if (state === 'undone') return
    state = 'undone'
    for (const [signal, listeners] of setAside) {
      process.off(signal, onSignal)
      for (const listener of listeners) process.on(signal, listener)
    }
  }

  async function onSignal(signal: NodeJS.Signals): Promise<void> {
    if (state === 'waiting') {
      state = 'stopping'
      await stop()
    }
    process.exit(128 + os.constants.signals[signal])
  }

  for (const signal of SIGNALS) process.removeAllListeners(signal).on(signal, onSignal)
  return undo
}
