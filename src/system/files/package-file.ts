import { createRequire } from 'node:module'
import path from 'node:path'

/** The path of something that ships with this package. */
export function packageFile(...parts: string[]): string {
  return path.join(path.dirname(createRequire(import.meta.url).resolve('vitest-replayer/package.json')), ...parts)
}
