import path from 'node:path'
import { statOf } from '../files/walk.ts'

/** Where a program is on PATH, if it is. */
export function findProgram(name: string, env: Record<string, string | undefined>): string | undefined {
  const isWindows = process.platform === 'win32'
  return (env.PATH ?? '')
    .split(path.delimiter)
    .filter(Boolean)
    .map((folder) => path.join(folder, isWindows ? `${name}.exe` : name))
    .find((file) => {
      const stat = statOf(file)
      return stat?.isFile() && (isWindows || stat.mode & 0o111)
    })
}
