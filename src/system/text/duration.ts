const SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800, y: 31_536_000 }

/** A duration as Prometheus writes one, such as `1h30m`, `-5m` or a number of seconds. NaN for any other text. */
export function milliseconds(text: string): number {
  if (/^-?\d+(?:\.\d+)?$/.test(text)) return Number(text) * 1000
  if (!/^-?(?:\d+(?:ms|[smhdwy]))+$/.test(text)) return Number.NaN
  const parts = [...text.matchAll(/(\d+)(ms|\w)/g)].map(
    ([, count, unit = '']) => Number(count) * (SECONDS[unit] ?? 0) * 1000,
  )
  return parts.reduce((sum, part) => sum + part, 0) * (text.startsWith('-') ? -1 : 1)
}
