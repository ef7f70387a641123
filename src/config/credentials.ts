import { createRedactor, type Redact, secretsIn } from '../system/text/redact.ts'
import { heldProfileTokens } from '../target/investibook/profiles.ts'
import type { Project } from './project.ts'
import { heldFileTokens } from './token-files.ts'

/** Removes the credentials that this process holds, well-known secrets, and the project's own patterns. */
export function redactorOf({ root, env, settings }: Project, more: readonly string[] = []): Redact {
  const { agent, judge } = settings
  const named = [agent?.apiKeyEnv, judge.type === 'model' && judge.apiKeyEnv].flatMap(
    (name) => (name && env[name]) || [],
  )
  return createRedactor({
    secrets: [...secretsIn(env), ...named, ...heldProfileTokens(env), ...heldFileTokens(root), ...more],
    patterns: settings.redact.map((source) => new RegExp(source, 'g')),
  })
}
