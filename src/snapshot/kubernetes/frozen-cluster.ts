import { byText } from '../../system/text/compare.ts'
import { fieldsOf, listed, textOf } from '../../transcript/reading/rows.ts'
import type { Json } from '../../transcript/transcript.ts'
import type { Snapshot } from '../store.ts'
import {
  CLUSTER_FILE,
  type Cluster,
  clusterSchema,
  DISCOVERY_FILE,
  type Discovery,
  discoverySchema,
  EVERY_NAMESPACE,
  type KubeObject,
  listFile,
  NEW_EVENTS,
  ROOT,
  type Row,
  rowsSchema,
  UNSCOPED,
} from './cluster.ts'
import { NotFrozen } from './status.ts'

/** How events.k8s.io spells the fields of a core event. */
const EVENT_FIELDS: Record<string, string> = {
  involvedObject: 'regarding',
  message: 'note',
  source: 'deprecatedSource',
  firstTimestamp: 'deprecatedFirstTimestamp',
  lastTimestamp: 'deprecatedLastTimestamp',
  count: 'deprecatedCount',
  reportingComponent: 'reportingController',
}

function asNewEvent({ cells, object }: Row): Row {
  const fields = Object.entries(object).flatMap(([key, value]) =>
    value === '' ? [] : [[EVENT_FIELDS[key] ?? key, value]],
  )
  return { cells, object: { ...Object.fromEntries(fields), apiVersion: 'events.k8s.io/v1' } }
}

/** A stored cluster. Each list is read when it is first asked for, and then shared by all of a case's trials. */
export class FrozenCluster {
  readonly snapshot: Snapshot
  readonly cluster: Cluster
  readonly discovery: Discovery
  /** Those that hold anything, in the API server's order. */
  readonly #namespaces: string[]
  readonly #lists = new Map<string, Row[]>()

  static of(snapshot: Snapshot | undefined): FrozenCluster | undefined {
    const cluster = snapshot?.json(CLUSTER_FILE, clusterSchema)
    return snapshot && cluster && new FrozenCluster(snapshot, cluster)
  }

  private constructor(snapshot: Snapshot, cluster: Cluster) {
    this.snapshot = snapshot
    this.cluster = cluster
    this.discovery = snapshot.json(DISCOVERY_FILE, discoverySchema) ?? {}
    const folders = snapshot.names(`${ROOT}namespaces/`).map((name) => name.split('/')[2] ?? '')
    this.#namespaces = [...new Set(folders)].sort((a, b) => byText(`${a}/`, `${b}/`))
  }

  /** The namespaces that were frozen, where that is not all of them. */
  get onlyNamespaces(): string[] | undefined {
    const scopes = Object.keys(this.cluster.scopes)
    return scopes.includes(EVERY_NAMESPACE) ? undefined : scopes.filter((scope) => scope !== UNSCOPED)
  }

  /** Throws where a namespace was not frozen. */
  scopeOf(namespace = UNSCOPED): Cluster['scopes'][string] {
    const { scopes } = this.cluster
    const scope = Object.hasOwn(scopes, namespace) ? scopes[namespace] : scopes[EVERY_NAMESPACE]
    if (scope) return scope
    const why = `the namespace ${namespace} was not frozen. It holds: ${this.onlyNamespaces?.join(', ')}`
    throw new NotFrozen(why, ['--kubernetes', '--namespace', namespace])
  }

  /** A resource's objects in one namespace, or those that have none. */
  rows(key: string, namespace?: string): Row[] {
    const lack = this.scopeOf(namespace).lacks[key === NEW_EVENTS ? 'events' : key]
    if (lack) throw new NotFrozen(`${key} could not be listed at the freeze (${lack})`)
    return this.#read(key, namespace)
  }

  /** A resource's objects in every namespace that has them frozen, with a warning where that is not all. */
  everywhere(key: string): { rows: Row[]; caveat?: string } {
    const scopes = Object.entries(this.cluster.scopes).filter(([name]) => name !== UNSCOPED)
    const held = scopes.filter(([, { lacks }]) => !lacks[key === NEW_EVENTS ? 'events' : key]).map(([name]) => name)
    if (!held.length) this.rows(key, scopes[0]?.[0])
    const rows = this.#namespaces.flatMap((namespace) => this.#read(key, namespace))
    if (held.length === scopes.length && held.includes(EVERY_NAMESPACE)) return { rows }
    return { rows, caveat: `this snapshot holds ${key} only in these namespaces: ${held.join(', ')}` }
  }

  find(key: string, namespace: string | undefined, name: string): Row | undefined {
    return this.rows(key, namespace).find(({ object }) => object.metadata.name === name)
  }

  /** The fields that a custom resource's definition makes selectable. */
  selectableFields(key: string): string[] {
    const definitions = this.#read('customresourcedefinitions.apiextensions.k8s.io')
    const own: KubeObject | undefined = definitions.find(({ object }) => object.metadata.name === key)?.object
    const fields = listed(fieldsOf(own?.spec as Json), 'versions').flatMap((version) =>
      listed(version, 'selectableFields'),
    )
    return fields.map(({ jsonPath }) => textOf(jsonPath)?.slice(1) ?? '')
  }

  #read(key: string, namespace?: string): Row[] {
    if (key === NEW_EVENTS) return this.#read('events', namespace).map(asNewEvent)
    const file = listFile(key, namespace)
    const rows = this.#lists.get(file) ?? this.snapshot.json(file, rowsSchema) ?? []
    this.#lists.set(file, rows)
    return rows
  }
}
