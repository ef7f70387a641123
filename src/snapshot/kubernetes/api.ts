// A read-only Kubernetes API over a frozen cluster. Legacy discovery and JSON are enough for every client.
import type { Case } from '../../config/cases.ts'
import { NOT_HELD } from '../../recording/snapshot-use.ts'
import { fieldsOf, listed } from '../../transcript/reading/rows.ts'
import { type Asked, addCommand, jsonReply, type Reply, type Visit } from '../visit.ts'
import { groupOf, type KubeObject, keyOf, type Resource, type Row } from './cluster.ts'
import type { FrozenCluster } from './frozen-cluster.ts'
import { fieldTerms, selecting } from './selectors.ts'
import { isSet, serveLog } from './serve-log.ts'
import { NotFrozen, Refusal, warned } from './status.ts'

const ROUTE =
  /^\/(?:api\/(?<core>v1)|apis\/(?<grouped>[^/]+\/[^/]+))(?<watch>\/watch)?(?:\/namespaces\/(?<namespace>[^/]+)(?=\/(?!(?:status|finalize)$)[^/]))?\/(?<plural>[^/]+)(?:\/(?<name>[^/]+))?(?:\/(?<sub>.+))?$/
const INTO_POD = /\/pods\/[^/]+\/(exec|attach|portforward)$/
const ACCESS_REVIEW = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews'
const META = 'meta.k8s.io/v1'
/** Nothing changes in a snapshot, so one version does for every list. */
const RESOURCE_VERSION = '1'

interface Route {
  key: string
  resource: Resource
  namespace?: string
  name?: string
  sub?: string
  query: URLSearchParams
  /** The kind of reply that the client prefers to the objects themselves. */
  as?: string
}

const partial = ({ metadata }: KubeObject): object => ({ kind: 'PartialObjectMetadata', apiVersion: META, metadata })

function tableOf(rows: readonly Row[], { resource, query }: Route, metadata: object): object {
  const wanted = query.get('includeObject')
  const objectOf = (object: KubeObject): object | null =>
    wanted === 'Object' ? object : wanted === 'None' ? null : partial(object)
  const shown = rows.map(({ cells, object }) => ({ cells, object: objectOf(object) }))
  return { kind: 'Table', apiVersion: META, metadata, columnDefinitions: resource.columns, rows: shown }
}

function oneOf(row: Row, route: Route): object {
  if (route.as === 'Table' && route.resource.columns)
    return tableOf([row], route, { resourceVersion: row.object.metadata.resourceVersion })
  return route.as === 'PartialObjectMetadata' ? partial(row.object) : row.object
}

function listOf(all: readonly Row[], route: Route): object {
  const { resource, query, as } = route
  const from = Number(query.get('continue')) || 0
  const to = from + (Number(query.get('limit')) || all.length)
  const rows = all.slice(from, to)
  const metadata = { resourceVersion: RESOURCE_VERSION, ...(to < all.length && { continue: String(to) }) }
  if (as === 'Table' && resource.columns) return tableOf(rows, route, metadata)
  const objects = rows.map(({ object }) => object)
  if (as === 'PartialObjectMetadataList') return { kind: as, apiVersion: META, metadata, items: objects.map(partial) }
  return { kind: `${resource.kind}List`, apiVersion: resource.groupVersion, metadata, items: objects }
}

/** It gives what there is, unless the client has that already, and ends. */
function watchOf(rows: readonly Row[], route: Route): Reply {
  const { query, resource } = route
  const isStreamedList = isSet(query, 'sendInitialEvents')
  const added = isStreamedList || !Number(query.get('resourceVersion')) ? rows : []
  const events = added.map((row) => ({ type: 'ADDED', object: oneOf(row, route) }))
  const metadata = { resourceVersion: RESOURCE_VERSION, annotations: { 'k8s.io/initial-events-end': 'true' } }
  if (isStreamedList)
    events.push({ type: 'BOOKMARK', object: { kind: resource.kind, apiVersion: resource.groupVersion, metadata } })
  return { ...jsonReply(null), body: events.map((event) => `${JSON.stringify(event)}\n`).join('') }
}

function serveList(frozen: FrozenCluster, route: Route): Reply {
  const { key, resource, query, name } = route
  const named = fieldTerms(query.get('fieldSelector')).find(
    ({ field, isEqual }) => field === 'metadata.namespace' && isEqual,
  )
  const namespace = resource.namespaced ? (route.namespace ?? named?.value) : undefined
  const { rows: all, caveat } =
    resource.namespaced && !namespace
      ? frozen.everywhere(key)
      : { rows: frozen.rows(key, namespace), caveat: undefined }
  const isWanted = selecting(query, key, () => frozen.selectableFields(key))
  const rows = all.filter(({ object }) => isWanted(object) && (!name || object.metadata.name === name))
  const reply = isSet(query, 'watch') ? watchOf(rows, route) : jsonReply(listOf(rows, route))
  return caveat ? warned(reply, caveat) : reply
}

function serveObject(frozen: FrozenCluster, route: Route): Reply & { isShort?: boolean } {
  const { key, resource, namespace, name = '', sub, query } = route
  const row = frozen.find(key, namespace, name)
  if (!row) {
    const details = { name, group: groupOf(resource.groupVersion) || undefined, kind: resource.name }
    throw new Refusal(404, 'NotFound', `${key} "${name}" not found`, details)
  }
  if (key === 'pods' && sub === 'log') return serveLog(frozen, row.object, query)
  if (sub && sub !== 'status') throw new NotFrozen(`it holds objects and logs, and no ${sub.split('/')[0]}`)
  return jsonReply(oneOf(row, route))
}

function routeOf(frozen: FrozenCluster, { url, headers }: Asked, path: string): Route {
  const { core, grouped, watch, plural = '', ...place } = ROUTE.exec(path)?.groups ?? {}
  const groupVersion = core ?? grouped
  if (!groupVersion) throw new NotFrozen(`it holds objects and logs, and not ${path}`)
  const key = keyOf(plural, groupOf(groupVersion))
  const resource = Object.hasOwn(frozen.cluster.resources, key) ? frozen.cluster.resources[key] : undefined
  if (!resource) throw new NotFrozen(`the cluster offered no list of ${key} at the freeze`)
  if (resource.groupVersion !== groupVersion) throw new NotFrozen(`it holds ${key} only as ${resource.groupVersion}`)
  if (resource.namespaced ? place.name && !place.namespace : place.namespace)
    throw new Refusal(404, 'NotFound', 'the server could not find the requested resource')
  if (watch) url.searchParams.set('watch', 'true')
  const as = /\bas=(\w+)/.exec(headers.accept?.split(',').find((type) => type.includes('json')) ?? '')?.[1]
  return { key, resource, ...place, query: url.searchParams, as }
}

/** Clients ask for these by themselves, so they count as no call. */
function serveDiscovery({ discovery }: FrozenCluster, { url }: Asked, path: string): Reply | undefined {
  const page = discovery[url.searchParams.has('verbose') ? `${path}?verbose` : path]
  if (typeof page?.body === 'string')
    return { status: page.status, headers: { 'content-type': 'text/plain' }, body: page.body }
  if (page) return jsonReply(page.body, page.status)
  const group = listed(fieldsOf(discovery['/apis']?.body), 'groups').find(({ name }) => `/apis/${name}` === path)
  return group && jsonReply({ kind: 'APIGroup', apiVersion: 'v1', ...group })
}

/** A client that may not ask this takes the answer for no, and may then quietly list one namespace in place of all. */
function reviewAccess({ body }: Asked): Reply {
  // The question is JSON or protobuf, and in both its verb stands as a word.
  const allowed = /(?:"verb": ?"|\p{Cc})(?:get|list|watch)(?![\w.-])/u.test(body.toString('latin1'))
  const status = { allowed, ...(!allowed && { reason: 'a frozen cluster is read-only' }) }
  return jsonReply(
    { kind: 'SelfSubjectAccessReview', apiVersion: 'authorization.k8s.io/v1', metadata: {}, spec: {}, status },
    201,
  )
}

function describe({ method, url }: Asked): string {
  const query = [...url.searchParams].filter(
    ([name]) => !/^(?:timeout|limit|includeObject|fieldManager|std\w+)$/.test(name),
  )
  return `Kubernetes ${method} ${url.pathname}${query.length ? `?${query.map((pair) => pair.join('=')).join('&')}` : ''}`
}

/** Answers one request. `frozen` is undefined where the snapshot has no cluster, so that none is reached instead. */
export function answerKubernetes(frozen: FrozenCluster | undefined, asked: Asked, visit: Visit, testCase: Case): Reply {
  const path =
    new URLSearchParams(`p=${asked.url.pathname.replace(/[+&]/g, encodeURIComponent)}`).get('p')?.replace(/\/$/, '') ??
    ''
  const miss = (flags?: string[], call = describe(asked)): void =>
    visit.missed({ call, add: flags && addCommand('freeze', testCase, ...flags) })
  try {
    if (!frozen) throw new NotFrozen('no cluster was frozen', ['--kubernetes'])
    if (asked.headers['impersonate-user']) throw new NotFrozen('it cannot tell what another user may do')
    if (path === ACCESS_REVIEW)
      return warned(reviewAccess(asked), `what you may do is ${NOT_HELD}, which allows every read`)
    const refused = INTO_POD.exec(path)?.[1] ?? (/^(?:GET|HEAD)$/.test(asked.method) ? undefined : asked.method)
    if (refused) throw new NotFrozen(`a frozen cluster is read-only, so ${refused} is refused`)
    const page = serveDiscovery(frozen, asked, path)
    if (page) return page
    const route = routeOf(frozen, asked, path)
    const isOne = route.name && (route.sub || !isSet(route.query, 'watch'))
    const reply: ReturnType<typeof serveObject> = isOne ? serveObject(frozen, route) : serveList(frozen, route)
    if (reply.isShort) miss(undefined, `${describe(asked)} (its start was cut)`)
    else visit.answered()
    return reply
  } catch (error) {
    if (error instanceof NotFrozen) {
      miss(error.flags)
      const message = `${NOT_HELD}: ${error.message}`
      // On these paths a client reads no Status.
      if (path.startsWith('/openapi/')) return { status: 403, headers: { 'content-type': 'text/plain' }, body: message }
      const { reply } = new Refusal(403, 'NotInSnapshot', message)
      // `kubectl describe` drops this error, and prints "Events: <none>".
      return path.endsWith('/events') ? warned(reply, message) : reply
    }
    if (!(error instanceof Refusal)) throw error
    visit.answered()
    return error.reply
  }
}

/** It has the context's own name and namespace, since a skill may rest on either. */
export function kubeconfigFor(server: string, frozen: FrozenCluster | undefined): string {
  const { context: name = 'snapshot', namespace } = frozen?.cluster ?? {}
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    // The official JavaScript client refuses plain HTTP without it.
    clusters: [{ name, cluster: { server, 'insecure-skip-tls-verify': true } }],
    users: [{ name, user: {} }],
  })
}
