// The case that `init` writes is the product's until a byte of it changes, and the user's from then on.
import fs from 'node:fs'
import path from 'node:path'
import { digest } from '../system/files/hash.ts'
import { isFolder, namesIn, statOf } from '../system/files/walk.ts'
import { createFile } from '../system/files/write.ts'

export const EXAMPLE = 'example'

export const NEVER_LIVE =
  'The example is illustrative, so no agent is run on it. Add a case of your own: see `npx replayer`.'

/** Holds the digest of all that `init` wrote. It is committed, so that a clone and the gate's base know the example too. */
const MARK = `fixtures/${EXAMPLE}/written-by-init.txt`
const FOLDERS = [`cases/${EXAMPLE}`, `fixtures/${EXAMPLE}`]

/** Whatever else stands in the two folders counts as a change, even an editor's backup. */
function markOf(root: string): string {
  const names = FOLDERS.flatMap((folder) => namesIn(path.join(root, folder)).map((name) => `${folder}/${name}`))
  const lines = names
    .filter((name) => name !== MARK && !name.endsWith('/.DS_Store'))
    .map((name) => {
      const file = path.join(root, name)
      return `${name} ${statOf(file)?.isFile() ? digest(fs.readFileSync(file)) : ''}`
    })
  return `${digest(lines.join('\n'))}\n`
}

export function markExample(root: string): void {
  createFile(path.join(root, MARK), markOf(root))
}

export function isUntouchedExample(root: string, id = EXAMPLE): boolean {
  const mark = path.join(root, MARK)
  return id === EXAMPLE && statOf(mark)?.isFile() === true && fs.readFileSync(mark, 'utf8') === markOf(root)
}

/** Whether `init` may write the example: marking it would otherwise claim the user's files. */
export function hasRoomForExample(root: string): boolean {
  return FOLDERS.map((name) => path.join(root, name)).every(
    (folder) => !statOf(folder) || (isFolder(folder) && !namesIn(folder).length),
  )
}

export function removeExample(root: string): void {
  for (const folder of FOLDERS) fs.rmSync(path.join(root, folder), { recursive: true, force: true })
}
