import { createRequire } from 'node:module'
import path from 'node:path'
import type * as Dotenv from 'dotenv'
import { ReplayerError } from '../system/errors.ts'
import { MIXED_ENCODINGS, readText, shown } from '../system/files/read.ts'
import { isFolder } from '../system/files/walk.ts'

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
