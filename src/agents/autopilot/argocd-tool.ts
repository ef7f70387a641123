import { z } from 'zod'
import type { Project } from '../../config/project.ts'
import { describeFailure, runCommand } from '../../system/process/run-command.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { decode } from '../../system/text/encoding.ts'
import { defineTool, type Tool } from '../loop/tool.ts'

const text = z.string().optional()
const health = z.object({ status: text, message: text }).optional()

/** Only the status is kept: an application's spec may hold Helm values, and so secrets. */
const appSchema = z.object({
  metadata: z.object({ name: z.string() }),
  status: z
    .object({
      sync: z.object({ status: text, revision: text }).optional(),
      health,
      conditions: z.array(z.object({ type: text, message: text })).optional(),
      operationState: z.object({ phase: text, message: text, finishedAt: text }).optional(),
      resources: z
        .array(z.object({ kind: text, name: text, status: text, health }))
        .transform((all) =>
          all.filter((one) => one.status !== 'Synced' || (one.health?.status ?? 'Healthy') !== 'Healthy'),
        )
        .optional(),
    })
    .optional(),
})
const replySchema = z.union([z.object({ items: z.array(appSchema) }), appSchema.transform((app) => ({ items: [app] }))])
const nameSchema = z.string().regex(/^[a-z0-9][a-z0-9.-]{0,252}$/, "expected an application's name")

/** `get_argocd_apps`, where ArgoCD is configured. The model supplies one name, and no other part of the command. */
export function argocdTools({ root, env, settings }: Project, redact: Redact): Tool[] {
  const { argocd } = settings.autopilot
  if (!argocd) return []
  const flags = [`--namespace=${argocd.namespace}`, ...(argocd.context ? [`--context=${argocd.context}`] : [])]
  const description = 'Shows the sync and health status of one ArgoCD application, or of all.'
  return [
    defineTool('get_argocd_apps', description, z.object({ name: nameSchema.optional() }), async ({ name }, signal) => {
      const command = ['kubectl', 'get', 'applications.argoproj.io', ...(name ? [name] : []), ...flags, '--output=json']
      const result = await runCommand(command, { cwd: root, env, signal, timeoutSeconds: 60, mostBytes: 64 * 2 ** 20 })
      if (result.failure) throw new Error(describeFailure('kubectl', result, redact))
      const { items } = replySchema.parse(JSON.parse(decode(result.stdout, "kubectl's output")))
      const lines = items.map(({ metadata, status }) => JSON.stringify({ name: metadata.name, ...status }))
      return lines.join('\n') || 'No applications.'
    }),
  ]
}
