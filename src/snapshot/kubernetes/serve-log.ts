import { NOT_HELD } from '../../recording/snapshot-use.ts'
import type { Reply } from '../visit.ts'
import {
  containersOf,
  type KubeObject,
  logFile,
  logName,
  logNotesFile,
  logNotesSchema,
  noPreviousLog,
} from './cluster.ts'
import type { FrozenCluster } from './frozen-cluster.ts'
import { badRequest, NotFrozen, warned } from './status.ts'

const STAMP = /^(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)) /
const CUT = `the start of this log was cut to fit, and is ${NOT_HELD}`

/** As the API server reads a flag. */
export const isSet = (query: URLSearchParams, name: string): boolean => !/^(?:0|false)$/i.test(query.get(name) ?? '0')

function containerIn(pod: KubeObject, wanted: string | null): string {
  const { name } = pod.metadata
  if (wanted) {
    if (containersOf(pod).includes(wanted)) return wanted
    throw badRequest(`container ${wanted} is not valid for pod ${name}`)
  }
  const [only, ...more] = containersOf({ ...pod, spec: { containers: Object(pod.spec).containers } })
  if (only && !more.length) return only
  throw badRequest(
    `a container name must be specified for pod ${name}, choose one of: [${containersOf(pod).join(' ')}]`,
  )
}

function sinceOf(query: URLSearchParams, frozenAt: string): number {
  const [seconds, time] = [query.get('sinceSeconds'), query.get('sinceTime')]
  const since = time ? Date.parse(time) : seconds ? Date.parse(frozenAt) - Number(seconds) * 1000 : 0
  if (Number.isNaN(since)) throw badRequest('sinceTime or sinceSeconds is not valid')
  if (since > Date.parse(frozenAt)) throw new NotFrozen(`its logs end at ${frozenAt}, which is before ${time}`)
  return since
}

/** A container's log, as the kubelet would have given it at the freeze. `isShort` is whether lines that were asked for were cut. */
export function serveLog(frozen: FrozenCluster, pod: KubeObject, query: URLSearchParams): Reply & { isShort: boolean } {
  const { name, namespace = '' } = pod.metadata
  const [container, isPrevious] = [containerIn(pod, query.get('container')), isSet(query, 'previous')]
  const own = logName(name, container, isPrevious)
  const note = frozen.snapshot.json(logNotesFile(namespace), logNotesSchema)?.[own]
  if (note?.refusal) throw badRequest(note.refusal)
  const bytes = frozen.snapshot.bytes(logFile(namespace, own))
  if (!bytes && !note && isPrevious) throw badRequest(noPreviousLog(name, container))
  if (!bytes || note?.lack)
    throw new NotFrozen(`that log could not be read at the freeze (${note?.lack ?? 'no reason was kept'})`)

  // Latin-1 keeps every byte as it is.
  const all = bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? []
  const tail = Number(query.get('tailLines') ?? -1)
  const since = sinceOf(query, frozen.scopeOf(namespace).frozenAt)
  let time = 0
  const isRecent = (line: string): boolean => {
    time = Date.parse(STAMP.exec(line)?.[1] ?? '') || time
    return !time || time >= since
  }
  const recent = since ? all.filter(isRecent) : all
  const lines = tail >= 0 ? recent.slice(Math.max(0, recent.length - tail)) : recent
  const isShort = Boolean(note?.isCut) && lines.length === all.length && tail !== all.length
  const text = (isSet(query, 'timestamps') ? lines : lines.map((line) => line.replace(STAMP, ''))).join('')
  const body = Buffer.from(`${isShort ? `[${CUT}]\n` : ''}${text}`, 'latin1').subarray(
    0,
    Number(query.get('limitBytes')) || undefined,
  )
  const reply = { status: 200, headers: { 'content-type': 'text/plain' }, body }
  return { ...(note?.isCut ? warned(reply, CUT) : reply), isShort }
}
