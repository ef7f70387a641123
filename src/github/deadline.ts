/** Aborts after `ms`, or when `stop` does. Inside `AbortSignal.any`, Node 20 may collect an `AbortSignal.timeout` unfired. */
export function deadline(ms: number, stop?: AbortSignal): AbortSignal {
  const late = new AbortController()
  setTimeout(() => late.abort(new DOMException('The time is up.', 'TimeoutError')), ms).unref()
  return stop ? AbortSignal.any([late.signal, stop]) : late.signal
}
