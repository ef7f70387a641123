// How a cluster is stored. See docs/snapshots.md for the layout.
import { z } from 'zod'
import { jsonSchema } from '../../transcript/schema.ts'
import { fileName } from '../store.ts'

export const ROOT = 'kubernetes/'
export const CLUSTER_FILE = `${ROOT}cluster.json`
export const DISCOVERY_FILE = `${ROOT}discovery.json`
/** Two scopes that no namespace can be called: the objects that have none, and every namespace that has no scope of its own. */
export const [UNSCOPED, EVERY_NAMESPACE] = ['.', '*']
/** The same objects as the core events, which are stored once. */
export const NEW_EVENTS = 'events.events.k8s.io'

const resource = z.object({
  name: z.string(),
  groupVersion: z.string(),
  kind: z.string(),
  namespaced: z.boolean(),
  /** Those of its table, where the server makes one. */
  columns: z.array(jsonSchema).optional(),
})

const scope = z.object({
  frozenAt: z.iso.datetime(),
  /** Why each of these resources could not be listed. */
  lacks: z.record(z.string(), z.string()),
})

export const clusterSchema = z.object({
  /** The kubeconfig's context, and its namespace. */
  context: z.string(),
  namespace: z.string(),
  scopes: z.record(z.string(), scope),
  /** By names such as `deployments.apps`. Each is stored in its preferred version alone. */
  resources: z.record(z.string(), resource),
})

/** What the server said on the paths that hold no objects, such as /version and /apis. */
export const discoverySchema = z.record(z.string(), z.object({ status: z.int(), body: jsonSchema }))

const objectSchema = z.looseObject({
  metadata: z.looseObject({
    name: z.string(),
    namespace: z.string().optional(),
    labels: z.record(z.string(), z.string()).nullish(),
  }),
})

export type KubeObject = z.infer<typeof objectSchema>

/** An object beside its row of the table. It is checked and not copied, which would move its keys. */
export const rowsSchema = z.array(
  z.object({
    cells: z.array(z.custom()).optional(),
    object: z.custom<KubeObject>((value) => objectSchema.safeParse(value).success, 'expected an object with a name'),
  }),
)

/** What there is to say of a log, by `logName`. A previous log with neither a file nor a note did not exist. */
export const logNotesSchema = z.record(
  z.string(),
  z.object({
    /** Its start was left out. */
    isCut: z.literal(true).optional(),
    /** The server's answer where there was no log, as for a container that is waiting. */
    refusal: z.string().optional(),
    /** Why it could not be read. */
    lack: z.string().optional(),
  }),
)

export type Cluster = z.infer<typeof clusterSchema>
export type Discovery = z.infer<typeof discoverySchema>
export type Resource = z.infer<typeof resource>
export type Row = z.infer<typeof rowsSchema>[number]
export type LogNotes = z.infer<typeof logNotesSchema>

export const groupOf = (groupVersion: string): string => groupVersion.replace(/\/?[^/]*$/, '')
export const keyOf = (name: string, group: string): string => (group ? `${name}.${group}` : name)
export const baseOf = (groupVersion: string): string => `${groupOf(groupVersion) ? '/apis' : '/api'}/${groupVersion}`
export const folderOf = (namespace?: string): string =>
  ROOT + (namespace ? `namespaces/${fileName(namespace)}/` : 'cluster/')
export const listFile = (key: string, namespace?: string): string => `${folderOf(namespace)}${fileName(key)}.json`
export const logNotesFile = (namespace: string): string => `${folderOf(namespace)}logs/_notes.json`
export const logFile = (namespace: string, name: string): string => `${folderOf(namespace)}logs/${name}.txt`

export function logName(pod: string, container: string, isPrevious: boolean): string {
  return `${fileName(pod)}/${fileName(container)}${isPrevious ? '.previous' : ''}`
}

export function noPreviousLog(pod: string, container: string): string {
  return `previous terminated container "${container}" in pod "${pod}" not found`
}

const containers = z.array(z.object({ name: z.string() })).catch([])
const podSpec = z.object({ containers, initContainers: containers, ephemeralContainers: containers })

export function containersOf(pod: KubeObject): string[] {
  const { initContainers, containers: main, ephemeralContainers } = podSpec.parse(pod.spec ?? {})
  return [...initContainers, ...main, ...ephemeralContainers].map(({ name }) => name)
}
