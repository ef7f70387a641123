import { oneLine } from '../system/text/shorten.ts'
import type { Call } from './transcript.ts'

/** A call on one line, as in `slowquery(column="plan")`. */
export function describeCall({ name, arguments: args }: Call, most = 160): string {
  const listed =
    args !== null && typeof args === 'object' && !Array.isArray(args)
      ? Object.entries(args).map(([key, value]) => `${key}=${JSON.stringify(value)}`)
      : [JSON.stringify(args)]
  return `${oneLine(name, 80)}(${oneLine(listed.join(', '), most)})`
}
