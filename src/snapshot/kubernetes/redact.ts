import type { Redact } from '../../system/redact/redact.ts'
import { type Draft, fileName, type Snapshot } from '../store.ts'
import { type KubeObject, ROOT, rowsSchema } from './cluster.ts'
import { NARROW } from './freeze-logs.ts'
import { ClusterRedaction } from './secrets.ts'

const LIST = /^kubernetes\/(?:cluster|namespaces\/[^/]+)\/[^/]+\.json$/

/** Applies today's redaction to a stored cluster, the names of its files included. */
export function redactCluster(snapshot: Snapshot, draft: Draft, redact: Redact): void {
  const names = snapshot.names(ROOT)
  const redaction = new ClusterRedaction(redact, function* (): Iterable<KubeObject> {
    for (const name of names.filter((one) => LIST.test(one)))
      for (const { object } of snapshot.json(name, rowsSchema) ?? []) yield object
  })
  draft.remove(ROOT)
  for (const old of names) {
    const name = old.replace(/(?<=\/(?:namespaces|logs)\/)[^/]+(?=\/)|(?<=\/logs\/[^/]+\/)[^/.]+/g, (part) =>
      fileName(redaction.text(part)),
    )
    if (draft.has(name))
      throw new Error(`Two of its files would both be called ${name}. Narrow the pattern under "redact".`)
    if (LIST.test(old))
      draft.writeJson(
        name,
        snapshot.json(old, rowsSchema)?.map((row) => redaction.row(row)),
        NARROW,
      )
    else draft.write(name, redaction.log(snapshot.bytes(old) ?? Buffer.alloc(0)), NARROW)
  }
}
