import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, ReplayerError } from './errors.ts'

/** How long aborted work has to say what it was waiting for, and a backend to take a request to stop. */
const GRACE_MS = 3000

export interface Limits {
  /** Without it, only `stop` ends the work. */
  ms?: number
  stop?: AbortSignal
  /** The signal's reason where the time is up. */
  late?: Error
  /** Its reason where `stop` came first. */
  stopped?: Error
}

/**
 * Runs `work` with a signal that aborts when the time is up or `stop` does, and never once the work has ended.
 * `AbortSignal.timeout` would not do: inside `AbortSignal.any`, Node 20 may collect it unfired.
 */
export async function within<T>(limits: Limits, work: (signal: AbortSignal) => T | Promise<T>): Promise<T> {
  const controller = new AbortController()
  // A signal of our own, because Node warns when more than ten listen to one.
  const stop = AbortSignal.any(limits.stop ? [limits.stop] : [])
  const onStop = (): void => controller.abort(limits.stopped ?? stop.reason)
  const onTime = (): void => controller.abort(limits.late ?? new DOMException('The time is up.', 'TimeoutError'))
  const timer = limits.ms === undefined ? undefined : setTimeout(onTime, limits.ms)
  if (stop.aborted) onStop()
  stop.addEventListener('abort', onStop)
  try {
    return await work(controller.signal)
  } finally {
    clearTimeout(timer)
    stop.removeEventListener('abort', onStop)
  }
}

/** Runs `work` until it ends, the time is up or the run is stopped, even if it ignores its signal. */
export function withDeadline<T>(
  seconds: number,
  run: AbortSignal,
  work: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  const late = new Error(`Timed out after ${seconds} s (the "timeout" setting)`)
  return within({ ms: seconds * 1000, stop: run, late, stopped: new Error('The run was stopped') }, async (signal) => {
    const ended = new AbortController()
    const abandoned = new Promise<never>((_, reject) => {
      signal.addEventListener('abort', async () => (await pause(GRACE_MS, ended.signal)) && reject(signal.reason))
    })
    try {
      signal.throwIfAborted()
      const result = await Promise.race([work(signal), abandoned])
      // What aborted work returns may be cut short.
      signal.throwIfAborted()
      return result
    } catch (error) {
      if (!signal.aborted) throw error
      const detail = error === signal.reason ? '' : ` ${messageOf(error)}`
      throw new ReplayerError(`${messageOf(signal.reason)}.${detail}`)
    } finally {
      ended.abort()
    }
  })
}

/** Tidying up after a failure, which must not hide that failure or hang. */
export function attempt<T>(work: () => T | Promise<T>): Promise<T | undefined> {
  return withDeadline(5, new AbortController().signal, work).catch(() => undefined)
}

/** Waits at least this long, and returns false if the signal cut that short. */
export async function pause(ms: number, signal?: AbortSignal): Promise<boolean> {
  const end = performance.now() + ms
  // A timer may fire a little early, and a rate limit would refuse that.
  do await sleep(Math.max(0, end - performance.now()), undefined, { signal }).catch(() => {})
  while (performance.now() < end && !signal?.aborted)
  return !signal?.aborted
}

/**
 * Runs `work` until it succeeds. `waitAfter` gives the milliseconds before another try, or undefined to give up.
 * Then, or where `stop` ends a wait, the last error is thrown. Tries are counted from 1.
 */
export async function retry<T>(
  work: (tries: number) => Promise<T>,
  waitAfter: (error: unknown, tries: number) => number | undefined,
  stop?: AbortSignal,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work(tries)
    } catch (error) {
      const ms = waitAfter(error, tries)
      if (ms === undefined || !(await pause(ms, stop))) throw error
    }
  }
}
