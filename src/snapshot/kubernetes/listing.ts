// Asks a cluster what it has, and lists it.
import { z } from 'zod'
import { ReplayerError } from '../../system/errors.ts'
import { byText } from '../../system/text/compare.ts'
import { fieldsOf, listed, textOf, unpack } from '../../transcript/reading/rows.ts'
import type { Json } from '../../transcript/transcript.ts'
import { baseOf, type Discovery, groupOf, keyOf, type Resource, type Row, rowsSchema } from './cluster.ts'
import type { Connection } from './connection.ts'

const PAGE = 250
/** One request then gives each object beside its row, so the two cannot disagree. */
const AS_TABLE = 'application/json;as=Table;v=v1;g=meta.k8s.io, application/json'
const HEALTH = ['healthz', 'livez', 'readyz'].flatMap((name) => [`/${name}`, `/${name}?verbose`])

const version = z.object({ groupVersion: z.string() })
const groups = z.object({
  groups: z.array(z.object({ versions: z.array(version), preferredVersion: version.optional() })),
})
const offered = z.object({
  resources: z.array(
    z.object({ name: z.string(), kind: z.string(), namespaced: z.boolean(), verbs: z.array(z.string()).nullish() }),
  ),
})

export interface Discovered {
  discovery: Discovery
  resources: Record<string, Resource>
  /** The APIs that did not answer, with their words. */
  broken: Record<string, string>
}

export async function discover(connection: Connection): Promise<Discovered> {
  const broken: Discovered['broken'] = {}
  const pages = new Map<string, Discovery[string]>()
  const fetch = async (route: string): Promise<void> => {
    const { status, body, refusal } = await connection.get(route)
    if (refusal && route.startsWith('/apis/')) broken[route.slice('/apis/'.length)] = refusal
    if (!refusal || (status >= 500 && !HEALTH.includes(route)) || status === 500)
      pages.set(route, { status, body: unpack(body.toString()) ?? null })
  }
  await Promise.all(['/version', '/api', '/apis', ...HEALTH].map(fetch))
  // It lists the server's addresses, which would lead a client away from the snapshot.
  pages.set('/api', { status: 200, body: { kind: 'APIVersions', versions: ['v1'], serverAddressByClientCIDRs: [] } })
  const all = groups.safeParse(pages.get('/apis')?.body).data?.groups
  if (!all) throw new ReplayerError("The cluster did not list its APIs at /apis. Check the kubeconfig's server.")
  const preferredFirst = all.flatMap(({ versions, preferredVersion }) => [preferredVersion ?? [], versions].flat())
  const groupVersions = [...new Set(['v1', ...preferredFirst.map(({ groupVersion }) => groupVersion)])]
  await Promise.all(groupVersions.map(baseOf).map(fetch))
  const resources: Discovered['resources'] = {}
  for (const groupVersion of groupVersions) {
    for (const { name, kind, namespaced, verbs } of offered.safeParse(pages.get(baseOf(groupVersion))?.body).data
      ?.resources ?? []) {
      if (verbs?.includes('list') && !name.includes('/'))
        resources[keyOf(name, groupOf(groupVersion))] ??= { name, groupVersion, kind, namespaced }
    }
  }
  return { discovery: Object.fromEntries([...pages].sort(([a], [b]) => byText(a, b))), resources, broken }
}

export interface Listed {
  /** Each is a `Row` as JSON, which takes a fifth of the memory. */
  rows: string[]
  columns?: Json[]
  refusal?: string
}

/** Who changed an object and when stays. Which fields each owns is half of its size, and goes. */
function slim({ cells, object }: Row, { groupVersion, kind }: Resource): Row {
  for (const manager of listed(fieldsOf(object.metadata as Json), 'managedFields')) delete manager.fieldsV1
  return { cells, object: object.kind ? object : { kind, apiVersion: groupVersion, ...object } }
}

/** Lists a resource page by page, in one namespace or all. `count` is told the size of each page, and may throw. */
export async function list(
  connection: Connection,
  resource: Resource,
  namespace: string | undefined,
  count: (bytes: number) => void,
): Promise<Listed> {
  const route = `${baseOf(resource.groupVersion)}${namespace ? `/namespaces/${namespace}` : ''}/${resource.name}`
  let [rows, next, restarts] = [[] as string[], '', 0]
  let columns: Json[] | undefined
  for (;;) {
    const query = new URLSearchParams({ limit: String(PAGE), includeObject: 'Object', ...(next && { continue: next }) })
    const { status, body, refusal } = await connection.get(`${route}?${query}`, { accept: AS_TABLE })
    // The pages have expired.
    if (status === 410 && next && restarts++ < 2) {
      count(-rows.reduce((sum, row) => sum + row.length, 0))
      ;[rows, next] = [[], '']
      continue
    }
    if (refusal) return { rows: [], refusal }
    const page = fieldsOf(unpack(body.toString()))
    const isTable = page.kind === 'Table'
    const found = rowsSchema.safeParse(
      isTable ? (page.rows ?? []) : listed(page, 'items').map((object) => ({ object })),
    ).data
    if (!found || !(isTable || 'items' in page)) return { rows: [], refusal: 'its reply was no list of objects' }
    if (isTable) columns ??= listed(page, 'columnDefinitions')
    const texts = found.map((row) => JSON.stringify(slim(row, resource)))
    count(texts.reduce((sum, text) => sum + text.length, 0))
    for (const text of texts) rows.push(text)
    next = textOf(fieldsOf(page.metadata).continue) ?? ''
    if (!next) return { rows, columns }
  }
}
