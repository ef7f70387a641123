import { z } from 'zod'
import { argumentList, list, section, text, url } from './schema-parts.ts'

const variables = list.pipe(
  z.array(text.regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable, not its value')),
)

/** The keys of every target that runs in a sandbox. */
export const sandboxKeys = {
  /** Narrows the sandbox to these files and folders. */
  files: list.optional(),
  /** More variables that the agent gets. */
  env: variables.optional(),
}

const mcpServer = section({
  command: argumentList.optional(),
  url: url.optional(),
  /** The variables that a `command` gets. */
  env: variables.optional(),
  /** The variable that holds the bearer token of a `url`. */
  tokenEnv: text.regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable, not the token').optional(),
  /** `state`: it reads only through KUBECONFIG or PROMETHEUS_URL, so in a snapshot it runs for real. */
  reads: z.literal('state').optional(),
})
  .refine(({ command, url }) => !command !== !url, 'expected either "command" or "url"')
  .refine(
    ({ reads, url }) => !(reads && url),
    '"reads: state" needs a "command", since a server at a "url" would read the real system',
  )

export const toolsSettings = section({
  commands: list
    .pipe(z.array(text.regex(/^\w[\w.+-]*$/, "expected a program's name, such as kubectl, with no path or argument")))
    .default([]),
  mcp: z
    .record(text.regex(/^[A-Za-z0-9][\w-]*$/, 'expected a name of letters, digits, - and _'), mcpServer)
    .default({}),
})

/** The variables that a target's settings pass on to its agent. */
export function listedVariables(target: unknown): string[] {
  return z.object({ env: variables }).safeParse(target).data?.env ?? []
}

export type SandboxSettings = z.infer<z.ZodObject<typeof sandboxKeys>>
export type McpSettings = z.infer<typeof mcpServer>
export type ToolsSettings = z.infer<typeof toolsSettings>
