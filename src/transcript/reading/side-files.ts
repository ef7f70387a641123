import fs from 'node:fs'
import path from 'node:path'
import { requireText } from '../../system/files/read.ts'
import { filesBelow, isFolder, isWithin, statOf } from '../../system/files/walk.ts'
import { Damage, type Row, readRows } from './rows.ts'

/** The files beside an imported one. Paths start at its folder, and none leads out of it, since a transcript names them. */
export interface SideFiles {
  /** The imported file's name, without its extension. */
  stem: string
  /** The files in a folder and its subfolders, in order of name. None where there is no such folder. */
  list(folder: string): string[]
  /** Undefined where there is no such file. */
  text(file: string): string | undefined
  /** Each row's place names the file. Throws `Damage` where it is not whole. */
  rows(file: string): Row[] | undefined
  /** Tells the user of a missing file that cannot hide a call. */
  warn(text: string): void
}

export function sideFiles(imported: string, mostBytes: number, warn: SideFiles['warn'] = () => {}): SideFiles {
  const find = (relative: string): string | undefined => {
    const root = path.dirname(fs.realpathSync(imported))
    const given = path.join(root, relative)
    if (!fs.existsSync(given)) return undefined
    const real = fs.realpathSync(given)
    return isWithin(root, real) ? real : undefined
  }
  const isFile = (found: string | undefined): found is string => Boolean(found && statOf(found)?.isFile())
  const text = (file: string): string | undefined => {
    const found = find(file)
    return isFile(found) ? requireText(found, mostBytes) : undefined
  }
  return {
    stem: path.parse(imported).name,
    list(folder): string[] {
      const found = find(folder)
      const names = found && isFolder(found) ? filesBelow(found) : []
      return names.map((name) => path.posix.join(folder, name)).filter((file) => isFile(find(file)))
    },
    text,
    warn,
    rows(file): Row[] | undefined {
      const source = text(file)
      try {
        return source === undefined
          ? source
          : readRows(source).map(({ value, at }) => ({ value, at: `${file} ${at}`.trim() }))
      } catch (error) {
        throw error instanceof Damage ? new Damage(`in ${file}, ${error.message}`) : error
      }
    },
  }
}
