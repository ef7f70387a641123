import path from 'node:path'
import { readText } from '../system/files/read.ts'

/** Where a GitHub token may be kept, in order of precedence. */
export const TOKEN_FILES = ['.github_token', 'tools/replayer/.github_token']
/** Replacing a shorter value everywhere would destroy evidence. */
const SHORTEST_TOKEN = 8

export function readTokenFile(root: string, name: string): string | undefined {
  return readText(path.join(root, name))?.trim() || undefined
}

/** The token in every file, for the redactor. A file that cannot be read matters only to a command that needs it. */
export function heldFileTokens(root: string): string[] {
  return TOKEN_FILES.flatMap((name) => {
    try {
      return readTokenFile(root, name)?.split('\n') ?? []
    } catch {
      return []
    }
  }).filter((token) => token.trim().length >= SHORTEST_TOKEN)
}
