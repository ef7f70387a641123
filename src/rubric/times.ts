const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ')
const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?`
/** After an offset, Go names the zone and adds its monotonic clock, and Java names the zone in brackets. */
const ZONE = String.raw` ?(?:z|utc|gmt)?(?:(?<sign>[+-])(?<hours>\d\d?):?(?<minutes>\d\d)?(?: (?:[a-z]{1,5}|[+-]\d{2,4}))?)?(?:\[[\w/+:-]+\])?(?: m=[+-][\d.]+)?`
const MONTH = `(?<month>${MONTHS.join('|')})`

const FORMS = [
  // ISO 8601, Go, SQL and most logs.
  String.raw`(?<year>\d{4})[-/年](?<month>\d\d?)[-/月](?<day>\d\d?)日?(?:[t ]?(?<!\d)${CLOCK}${ZONE})?`,
  // Java's Date, and `date`.
  String.raw`[a-z]{3} ${MONTH} +(?<day>\d\d?) ${CLOCK}${ZONE} (?<year>\d{4})`,
  // HTTP, and access logs.
  String.raw`(?:[a-z]{3}, )?(?<day>\d\d?)[ /]${MONTH}[ /](?<year>\d{4})[ :]${CLOCK}${ZONE}`,
].map((form) => new RegExp(`^${form}$`, 'i'))

/** In milliseconds. A time with no zone is read as UTC, so that every machine grades alike. `CST` alone is several zones, so no time. */
export function parseTime(text: string): number | undefined {
  const parts = FORMS.map((form) => form.exec(text)?.groups).find(Boolean)
  if (!parts) return undefined
  const part = (name: string): number => Number(parts[name] ?? 0)
  const month = part('month') ? part('month') - 1 : MONTHS.indexOf(parts.month?.toLowerCase() ?? '')
  const date = new Date(Date.UTC(part('year'), month, part('day'), part('hour'), part('minute'), part('second')))
  const rolledOver =
    date.getUTCMonth() !== month || date.getUTCDate() !== part('day') || part('minute') > 59 || part('second') > 59
  if (rolledOver) return undefined
  const offset = (parts.sign === '-' ? -1 : 1) * (part('hours') * 60 + part('minutes')) * 60_000
  return date.getTime() + Number(`0.${parts.fraction ?? 0}`) * 1000 - offset
}

const UNITS: [RegExp, number][] = [
  [/^ms$/, 1],
  [/^(?:s|secs?|seconds?|秒)$/, 1000],
  [/^(?:m|mins?|minutes?|分钟)$/, 60_000],
  [/^(?:h|hours?|小时)$/, 3_600_000],
  [/^(?:d|days?|天)$/, 86_400_000],
]

/** In milliseconds. */
export function parseDuration(text: string): number | undefined {
  const [, amount = '', unit = ''] = /^([\d.]+) ?([^\d.]+)$/.exec(text.toLowerCase()) ?? []
  const scale = UNITS.find(([names]) => names.test(unit))?.[1]
  return scale === undefined || !Number.isFinite(Number(amount)) ? undefined : Number(amount) * scale
}
