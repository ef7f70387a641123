import { createRequire } from 'node:module'
import path from 'node:path'
import type * as Dotenv from 'dotenv'
import { ReplayerError } from '../system/errors.ts'
import { MIXED_ENCODINGS, readText, shown } from '../system/files/read.ts'
import { isFolder } from '../system/files/walk.ts'
import { createRedactor, type Redact, secretsIn } from '../system/redact/redact.ts'
import type { Project } from './project.ts'
import { listedVariables } from './tools-settings.ts'

/** A long run of both cases and digits, which no path, host or cluster's name is. */
const TOKEN = /^(?=.*[a-z])(?=.*[A-Z])(?=.*\d)\w[\w+=.-]{19,}$|^[\da-f]{32,}$/

/** Removes the credentials that this process holds, well-known secrets, and the project's own patterns. */
export function redactorOf({ root, env, settings, secrets, entries }: Project, more: readonly string[] = []): Redact {
  const { agent, judge } = settings
  const servers = Object.values(settings.tools.mcp)
  const valuesOf = (names: (string | undefined)[]): string[] => names.flatMap((name) => (name && env[name]) || [])
  const named = valuesOf([agent?.apiKeyEnv, judge.apiKeyEnv, ...servers.map(({ tokenEnv }) => tokenEnv)])
  const targets = [settings, ...entries.values()].flatMap(({ target }) => target ?? [])
  const passedOn = valuesOf([...targets, ...servers, judge].flatMap(listedVariables)).filter((value) =>
    TOKEN.test(value),
  )
  return createRedactor({
    secrets: [...secretsIn(env), ...named, ...passedOn, ...secrets, ...heldFileTokens(root), ...more],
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

/** dotenv skips these lines, or keeps the curly quotes, so a credential would be neither sent nor redacted. */
function inDotenvSyntax(line: string): string {
  return line
    .replace(/^\s*set\s+"([\w.-]+)=(.*)"\s*$/i, "$1='$2'")
    .replace(/^\s*(?:set\s+|\$env:)(?=[\w.-]+\s*[=＝])/i, '')
    .replace(/^(\s*(?:export\s+)?[\w.-]+\s*)＝/, '$1=')
    .replace(/^(\s*(?:export\s+)?[\w.-]+\s*=\s*)[“”‘’]([^“”‘’']*)[“”‘’](?=\s*(?:#|$))/, "$1'$2'")
}

export function readDotenv(root: string): Record<string, string> {
  const file = path.join(root, '.env')
  // A Python virtual environment is often called .env too.
  const text = isFolder(file) ? undefined : readText(file)
  if (!text) return {}
  if (text.includes('\0')) throw new ReplayerError(`${shown(file)} ${MIXED_ENCODINGS}`)
  const dotenv: typeof Dotenv = createRequire(import.meta.url)('dotenv')
  return dotenv.parse(text.split('\n').map(inDotenvSyntax).join('\n'))
}
