import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, ReplayerError } from './errors.ts'

/** How long aborted work has to say what it was waiting for, and a backend to take a request to stop. */
const GRACE_MS = 3000

/** Runs `work` until it ends, the time is up or the run is stopped, even if it ignores its signal. */
export async function withDeadline<T>(
  seconds: number,
  run: AbortSignal,
  work: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  const controller = new AbortController()
  const ended = new AbortController()
  const { signal } = controller
  const onStop = (): void => controller.abort(new Error('The run was stopped'))
  const timer = setTimeout(
    () => controller.abort(new Error(`Timed out after ${seconds} s (the "timeout" setting)`)),
    seconds * 1000,
  )
  const abandoned = new Promise<never>((_, reject) => {
    signal.addEventListener('abort', () =>
      sleep(GRACE_MS, undefined, ended).then(
        () => reject(signal.reason),
        () => {},
      ),
    )
  })
  if (run.aborted) onStop()
  run.addEventListener('abort', onStop)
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
    clearTimeout(timer)
    ended.abort()
    run.removeEventListener('abort', onStop)
  }
}

/** Tidying up after a failure, which must not hide that failure or hang. */
export function attempt<T>(work: () => T | Promise<T>): Promise<T | undefined> {
  return withDeadline(5, new AbortController().signal, work).catch(() => undefined)
}

/** Aborts after `ms`, or when `stop` does. Inside `AbortSignal.any`, Node 20 may collect an `AbortSignal.timeout` unfired. */
export function deadline(ms: number, stop?: AbortSignal): AbortSignal {
  const late = new AbortController()
  setTimeout(() => late.abort(new DOMException('The time is up.', 'TimeoutError')), ms).unref()
  return stop ? AbortSignal.any([late.signal, stop]) : late.signal
}
