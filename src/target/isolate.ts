import { z } from 'zod'
import { sandboxKeys } from '../config/tools-settings.ts'
import type { SandboxWish } from '../sandbox/trial-sandbox.ts'

/** The keys of a target that runs in a sandbox only where it is told to. */
export const isolateKeys = { isolate: z.boolean().optional(), ...sandboxKeys }
type Isolation = z.infer<z.ZodObject<typeof isolateKeys>>

/** A key that did nothing would let the user believe that the agent is held to it. */
export function checkIsolation(own: Isolation, context: z.RefinementCtx): void {
  for (const key of ['files', 'env'] as const) {
    if (own[key] && !own.isolate)
      context.addIssue({ code: 'custom', path: [key], message: 'it applies only in a sandbox, so add "isolate: true"' })
  }
}

/** Empty without `isolate`, so that a recording from before the key existed stays fresh. */
export function isolationIdentity({ isolate, files }: Isolation): Record<string, unknown> {
  return isolate ? { isolate, ...(files && { files: files.toSorted() }) } : {}
}

export function isolationWish({ isolate, files, env }: Isolation, inSnapshot: boolean): SandboxWish | undefined {
  return isolate || inSnapshot ? { files, env, linksModules: true, inheritsEnv: !isolate } : undefined
}
