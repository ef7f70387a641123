import { createRedactor, type Redact, secretsIn } from '../text/redact.ts'
import type { Project } from './project.ts'

/** Removes the credentials that this process holds, well-known secrets, and the project's own patterns. */
export function redactorOf({ env, settings }: Project, more: readonly string[] = []): Redact {
  const named = [settings.agent?.apiKeyEnv].flatMap((name) => (name && env[name]) || [])
  return createRedactor({
    secrets: [...secretsIn(env), ...named, ...more],
    patterns: settings.redact.map((source) => new RegExp(source, 'g')),
  })
}
