/** A share, with its 95% Wilson interval. */
export interface Rate {
  count: number
  of: number
  /** Null where there is nothing to count. */
  rate: number | null
  low: number
  high: number
}

const Z = 1.959963984540054

export function wilson(count: number, of: number): Rate {
  if (!of) return { count, of, rate: null, low: 0, high: 1 }
  const centre = (count + Z ** 2 / 2) / (of + Z ** 2)
  const margin = (Z / (of + Z ** 2)) * Math.sqrt((count * (of - count)) / of + Z ** 2 / 4)
  return { count, of, rate: count / of, low: count ? centre - margin : 0, high: count < of ? centre + margin : 1 }
}

/** As in "3/5 (60%, 23–88%)". */
export function describeRate({ count, of, rate, low, high }: Rate, digits = 0): string {
  const percent = (share: number): string => (100 * share).toFixed(digits)
  return rate === null ? '0/0' : `${count}/${of} (${percent(rate)}%, ${percent(low)}–${percent(high)}%)`
}
