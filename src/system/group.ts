/** `Map.groupBy`, which Node 20 lacks. A value with no key is left out. */
export function groupBy<T>(values: readonly T[], keyOf: (value: T) => string | undefined): Map<string, [T, ...T[]]> {
  const groups = new Map<string, [T, ...T[]]>()
  for (const value of values) {
    const key = keyOf(value)
    if (key !== undefined && !groups.get(key)?.push(value)) groups.set(key, [value])
  }
  return groups
}
