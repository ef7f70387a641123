import { z } from 'zod'
import type { Client } from '../../client/client.ts'
import { loginSecrets } from '../../client/sign-in.ts'
import { argumentList, section, text } from '../../config/schema-parts.ts'
import { sandboxKeys } from '../../config/tools-settings.ts'
import type { Observation } from '../../system/observation.ts'
import type { TargetType } from '../target.ts'
import type { Driver } from './driver.ts'

const clientKeys = { model: text.optional(), args: argumentList.optional(), ...sandboxKeys }

export type ClientSettings = z.infer<z.ZodObject<typeof clientKeys>> & { type: string }

/** What a replay must know of a client. The rest is in its driver, which only a live run loads. */
export interface ClientDescription {
  type: string
  client: Client
  /** The files that it reads at every start, from the project's root. They are pinned. The first is the usual one. */
  instructions: readonly string[]
  driver(): Promise<{ driver: Driver }>
}

export function clientTarget(description: ClientDescription): TargetType<ClientSettings> {
  const { type, client, instructions } = description
  return {
    schema: section({ type: z.literal(type), ...clientKeys }),
    identity: ({ model = null, args = [], files = null }, { tools }) => ({
      model,
      args,
      files,
      tools: {
        commands: tools.commands.toSorted(),
        mcp: Object.entries(tools.mcp).sort(([a], [b]) => (a < b ? -1 : 1)),
      },
    }),
    words: ({ args = [] }, { tools }) => [
      ...instructions,
      ...args,
      ...Object.values(tools.mcp).flatMap(({ command = [] }) => command),
    ],
    // An MCP server of the project's needs its dependencies.
    sandbox: ({ files, env }) => ({ files, env, linksModules: true }),
    open: async (own, context) => (await import('./conversation.ts')).openClient(description, own, context),
    async *examine(own, project): AsyncIterable<Observation> {
      yield* (await import('./examine.ts')).examineClient(description, own, project)
    },
    secrets: (env) => loginSecrets(client, env),
  }
}
