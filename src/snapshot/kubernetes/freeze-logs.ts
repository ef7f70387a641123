import pLimit from 'p-limit'
import { groupBy } from '../../system/group.ts'
import { byText } from '../../system/text/compare.ts'
import { oneLine, plural } from '../../system/text/shorten.ts'
import { type Draft, MEGABYTE } from '../store.ts'
import type { FreezeContext } from '../visit.ts'
import { type LogNotes, logFile, logName, logNotesFile, noPreviousLog } from './cluster.ts'
import { AT_ONCE, type Connection } from './connection.ts'
import type { ClusterRedaction } from './secrets.ts'

export const NARROW = 'Freeze less, with --namespace, or keep less of each log, with --max-log.'

export interface Container {
  namespace: string
  pod: string
  name: string
}

interface Freezing {
  connection: Connection
  redaction: ClusterRedaction
  draft: Draft
  context: FreezeContext
  mostBytes: number
}

/** Stores each container's log and its previous one. Returns how many there were, and what is to be said of the rest. */
export async function freezeLogs(
  containers: readonly Container[],
  freezing: Freezing,
): Promise<{ count: number; lines: string[] }> {
  const { connection, redaction, draft, context, mostBytes } = freezing
  const notes: { namespace: string; name: string; note: LogNotes[string] }[] = []
  const wanted = containers.flatMap((container) => [false, true].map((isPrevious) => ({ ...container, isPrevious })))
  let [done, count] = [0, 0]

  async function freeze({ namespace: real, pod, name: container, isPrevious }: (typeof wanted)[number]): Promise<void> {
    const query = new URLSearchParams({ container, timestamps: 'true', previous: String(isPrevious) })
    const route = `/api/v1/namespaces/${real}/pods/${pod}/log?${query}`
    const { status, body, isCut, refusal } = await connection.get(route, { tail: mostBytes })
    const [namespace, name] = [
      redaction.text(real),
      logName(redaction.text(pod), redaction.text(container), isPrevious),
    ]
    const note = (one: LogNotes[string]): void => void notes.push({ namespace, name, note: one })
    context.progress('logs', ++done, wanted.length)
    if (refusal === noPreviousLog(pod, container)) return
    if (refusal) return note({ [status === 400 ? 'refusal' : 'lack']: redaction.text(refusal) })
    // Two pods may have one name once it is redacted, and neither's log may pass for the other's.
    if (draft.has(logFile(namespace, name))) return note({ lack: 'two pods have this name after redaction' })
    if (isCut) note({ isCut })
    const whole = isCut ? body.subarray(body.indexOf('\n') + 1 || body.length) : body
    draft.write(logFile(namespace, name), redaction.log(whole), NARROW)
    count++
  }

  await pLimit(AT_ONCE).map(wanted, freeze)
  notes.sort((a, b) => byText(a.name, b.name))
  for (const [namespace, own] of groupBy(notes, (one) => one.namespace))
    draft.writeJson(logNotesFile(namespace), Object.fromEntries(own.map(({ name, note }) => [name, note])), NARROW)
  const [cut, lacking] = [notes.filter(({ note }) => note.isCut), notes.filter(({ note }) => note.lack)]
  const lines = [
    cut.length &&
      `Cut ${plural(cut.length, 'log')} to the last ${Number((mostBytes / MEGABYTE).toPrecision(3))} MB, such as ${cut[0]?.name}. --max-log keeps more.`,
    lacking.length &&
      `Could not read ${plural(lacking.length, 'log')}, such as ${lacking[0]?.name}: ${oneLine(lacking[0]?.note.lack ?? '')}`,
  ]
  return { count, lines: lines.filter((line) => typeof line === 'string') }
}
