import { ReplayerError } from '../../system/errors.ts'
import { groupBy } from '../../system/group.ts'
import { byText, nearest } from '../../system/text/compare.ts'
import { oneLine, plural } from '../../system/text/shorten.ts'
import { type Draft, MEGABYTE, timeStamp } from '../store.ts'
import type { FreezeContext } from '../visit.ts'
import {
  CLUSTER_FILE,
  type Cluster,
  clusterSchema,
  containersOf,
  DISCOVERY_FILE,
  EVERY_NAMESPACE,
  folderOf,
  type KubeObject,
  listFile,
  NEW_EVENTS,
  type Resource,
  ROOT,
  type Row,
  UNSCOPED,
} from './cluster.ts'
import { Connection } from './connection.ts'
import { type Container, freezeLogs, NARROW } from './freeze-logs.ts'
import { discover, type Listed, list } from './listing.ts'
import { redactCluster } from './redact.ts'
import { ClusterRedaction } from './secrets.ts'

export interface ClusterWish {
  namespace?: string[]
  /** Megabytes of each log, from its end. */
  maxLog?: number
}

type Listing = Listed & { key: string; scope: string }

const NAMESPACES: Resource = { name: 'namespaces', groupVersion: 'v1', kind: 'Namespace', namespaced: false }
/** As much as a kubelet keeps of a log, by default. */
const DEFAULT_LOG_MEGABYTES = 10
const MOST_NAMED = 8

const rowOf = (text: string): Row => JSON.parse(text)
const named = (names: readonly string[]): string =>
  names.slice(0, MOST_NAMED).join(', ') + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '')

/** The namespaces to list one by one, or `EVERY_NAMESPACE` where one request may cover them all. */
async function scopesFor(connection: Connection, wanted: readonly string[] = []): Promise<string[]> {
  if (!wanted.length && (await connection.get('/api/v1/pods?limit=1')).status !== 403) return [EVERY_NAMESPACE]
  const { rows, refusal } = await list(connection, NAMESPACES, undefined, () => {})
  const known = rows.map((row) => rowOf(row).object.metadata.name)
  const unknown = wanted.find((name) => (refusal ? !/^[a-z\d-]+$/.test(name) : !known.includes(name)))
  if (unknown !== undefined) {
    const remedy = known.length ? `Did you mean ${nearest(unknown, known)}?` : 'Give one name to each --namespace.'
    throw new ReplayerError(`${connection.context} has no namespace "${unknown}". ${remedy}`)
  }
  if (wanted.length) return [...new Set(wanted)]
  const pods = await Promise.all(known.map((name) => connection.get(`/api/v1/namespaces/${name}/pods?limit=1`)))
  const allowed = known.filter((_, index) => !pods[index]?.refusal)
  return allowed.length ? allowed : [connection.namespace]
}

async function listAll(
  connection: Connection,
  resources: Cluster['resources'],
  scopes: readonly string[],
  draft: Draft,
  context: FreezeContext,
): Promise<Listing[]> {
  const wanted = Object.entries(resources).flatMap(([key, resource]) =>
    scopes.filter((scope) => (scope !== UNSCOPED) === resource.namespaced).map((scope) => ({ key, resource, scope })),
  )
  let [bytes, done] = [0, 0]
  const count = (more: number): void => {
    bytes += more
    draft.requireRoom(bytes, NARROW)
  }
  return Promise.all(
    wanted.map(async ({ key, resource, scope }) => {
      const namespace = scope === UNSCOPED || scope === EVERY_NAMESPACE ? undefined : scope
      // These are served from the core events, so one namespace that cannot exist is asked, for the columns.
      const listed = await list(connection, resource, key === NEW_EVENTS ? '0-none-0' : namespace, count)
      context.progress('lists', ++done, wanted.length)
      return key === NEW_EVENTS ? { key, scope, rows: [], columns: listed.columns } : { ...listed, key, scope }
    }),
  )
}

/** Writes a file for each resource in each namespace, and returns the containers of the pods. */
function writeObjects(listings: readonly Listing[], redaction: ClusterRedaction, draft: Draft): Container[] {
  const containers: Container[] = []
  for (const [key, own] of groupBy(listings, (listing) => listing.key)) {
    const byFile = groupBy(
      own.flatMap(({ rows }) => rows),
      (text) => listFile(key, redaction.text(rowOf(text).object.metadata.namespace ?? '')),
    )
    for (const [file, texts] of byFile) {
      const rows = texts.map((text) => {
        const row = rowOf(text)
        const { name: pod, namespace = '' } = row.object.metadata
        if (key === 'pods') containers.push(...containersOf(row.object).map((name) => ({ namespace, pod, name })))
        return redaction.row(row)
      })
      draft.writeJson(
        file,
        rows.sort((a, b) => byText(a.object.metadata.name, b.object.metadata.name)),
        NARROW,
      )
    }
  }
  return containers
}

/** An earlier freeze of the same cluster that these namespaces add to. Any other is replaced. */
function earlierFreeze(
  draft: Draft,
  context: string,
  namespaces: readonly string[],
  resources: Cluster['resources'],
): Cluster | undefined {
  const old = draft.before?.json(CLUSTER_FILE, clusterSchema)
  if (!old) return undefined
  const isSame =
    old.context === context &&
    Object.entries(resources).every(
      ([key, { groupVersion }]) => (old.resources[key]?.groupVersion ?? groupVersion) === groupVersion,
    )
  const others = Object.keys(old.scopes).filter((scope) => scope !== UNSCOPED && !namespaces.includes(scope))
  const isAddition = isSame && others.length > 0 && !namespaces.includes(EVERY_NAMESPACE)
  draft.displaces ||= !isAddition || namespaces.some((name) => old.scopes[name] ?? old.scopes[EVERY_NAMESPACE])
  return isAddition ? old : undefined
}

/** The stored Secrets are blank, and their values may stand in the logs that are now added. */
async function secretsOf(connection: Connection, { scopes, resources }: Cluster): Promise<Listed[]> {
  const { secrets } = resources
  if (!secrets) return []
  const namespaces = Object.keys(scopes).filter((scope) => scope !== UNSCOPED)
  return Promise.all(
    namespaces.map((name) => list(connection, secrets, name === EVERY_NAMESPACE ? undefined : name, () => {})),
  )
}

function describeLacks(listings: readonly Listing[], broken: Record<string, string>): string[] {
  const lacking = listings.filter(({ refusal }) => refusal)
  const groups = groupBy(lacking, ({ refusal = '' }) =>
    /forbidden/i.test(refusal) ? 'not permitted' : oneLine(refusal),
  )
  return [
    ...[...groups].map(([why, own]) => `Could not list ${named([...new Set(own.map(({ key }) => key))])}: ${why}.`),
    ...Object.entries(broken).map(([api, why]) => `The API ${api} did not answer: ${oneLine(why)}.`),
  ]
}

async function freezeThrough(
  connection: Connection,
  wish: ClusterWish,
  draft: Draft,
  context: FreezeContext,
): Promise<string[]> {
  const frozenAt = timeStamp()
  const { discovery, resources: offered, broken } = await discover(connection)
  const namespaces = await scopesFor(connection, wish.namespace)
  const kept = earlierFreeze(draft, context.redact(connection.context), namespaces.map(context.redact), offered)
  // An addition keeps the cluster's own objects and APIs as they were in the incident.
  const resources = kept?.resources ?? offered
  const scopes = kept ? namespaces : [UNSCOPED, ...namespaces]
  const listings = await listAll(connection, resources, scopes, draft, context)
  const count = listings.reduce((sum, { rows }) => sum + rows.length, 0)
  const denied = listings.find(({ key, refusal }) => key === 'pods' && refusal)?.refusal
  if (denied && !listings.some(({ scope, rows }) => scope !== UNSCOPED && rows.length))
    throw new ReplayerError(`Nothing could be listed: ${denied}\nName a namespace that you may read, with --namespace.`)

  const others = kept ? await secretsOf(connection, kept) : []
  const redaction = new ClusterRedaction(context.redact, function* (): Iterable<KubeObject> {
    for (const { rows } of [...listings, ...others]) for (const row of rows) yield rowOf(row).object
  })
  if (kept && draft.before) redactCluster(draft.before, draft, redaction.text)
  for (const folder of kept ? namespaces.map(context.redact).map(folderOf) : [ROOT]) draft.remove(folder)
  const containers = writeObjects(listings, redaction, draft)
  const cluster: Cluster = kept ?? {
    context: context.redact(connection.context),
    namespace: redaction.text(connection.namespace),
    scopes: {},
    resources,
  }
  for (const [scope, own] of groupBy(listings, (listing) => listing.scope)) {
    const lacks = own.flatMap(({ key, refusal }) => (refusal ? [[key, redaction.text(refusal)]] : []))
    cluster.scopes[redaction.text(scope)] = { frozenAt, lacks: Object.fromEntries(lacks) }
  }
  for (const listing of listings) {
    const resource = resources[listing.key]
    if (resource) resource.columns ??= listing.columns
    listing.rows = []
  }
  draft.writeJson(CLUSTER_FILE, cluster, NARROW)
  if (!kept) {
    draft.write(DISCOVERY_FILE, `${redaction.text(JSON.stringify(discovery, null, 1))}\n`, NARROW)
    draft.frozenAt.kubernetes = frozenAt
  }
  const mostBytes = Math.ceil((wish.maxLog ?? DEFAULT_LOG_MEGABYTES) * MEGABYTE)
  const logs = await freezeLogs(containers, { connection, redaction, draft, context, mostBytes })
  const where = namespaces.includes(EVERY_NAMESPACE) ? 'all namespaces' : named(namespaces)
  return [
    `Kubernetes: ${plural(count, 'object')} and ${plural(logs.count, 'log')} of ${connection.context}, in ${where}.`,
    ...[...describeLacks(listings, broken), ...logs.lines].map((line) => `  ${line}`),
  ]
}

/** Stores what the current kubeconfig can read, and returns lines that say what that was, and what it was not. */
export async function freezeCluster(wish: ClusterWish, draft: Draft, context: FreezeContext): Promise<string[]> {
  const connection = await Connection.open(context)
  try {
    return await freezeThrough(connection, wish, draft, context)
  } finally {
    connection.close()
  }
}
