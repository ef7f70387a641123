import path from 'node:path'
import { readText } from '../system/files/read.ts'
import { createRedactor, type Redact, secretsIn } from '../system/text/redact.ts'
import type { Project } from './project.ts'

/** Removes the credentials that this process holds, well-known secrets, and the project's own patterns. */
export function redactorOf({ root, env, settings, secrets }: Project, more: readonly string[] = []): Redact {
  const { agent, judge } = settings
  const named = [agent?.apiKeyEnv, judge.apiKeyEnv].flatMap((name) => (name && env[name]) || [])
  return createRedactor({
    secrets: [...secretsIn(env), ...named, ...secrets, ...heldFileTokens(root), ...more],
    patterns: settings.redact.map((source) => new RegExp(source, 'g')),
  })
}

/** Where a GitHub token may be kept, in order of precedence. */
export const TOKEN_FILES = ['.github_token', 'tools/replayer/.github_token']
/** Replacing a shorter value everywhere would destroy evidence. */
export const SHORTEST_TOKEN = 8

export function readTokenFile(root: string, name: string): string | undefined {
  return readText(path.join(root, name))?.trim() || undefined
}

/** The token in every file, for the redactor. A file that cannot be read matters only to a command that needs it. */
function heldFileTokens(root: string): string[] {
  return TOKEN_FILES.flatMap((name) => {
    try {
      return readTokenFile(root, name)?.split('\n') ?? []
    } catch {
      return []
    }
  }).filter((token) => token.trim().length >= SHORTEST_TOKEN)
}
