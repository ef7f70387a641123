import type { PrivateGit } from '../../../sandbox/private-git.ts'
import type { RawPath } from '../../../sandbox/tree.ts'

/** A file or link as git sees it. */
export interface Blob {
  mode: '100644' | '100755' | '120000'
  bytes: Buffer
}

export interface Change {
  file: RawPath
  before?: Blob
  after?: Blob
}

function quoted(file: RawPath): string {
  return `"${file.replace(/[^\w./-]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`
}

function commitOf(side: 'before' | 'after', changes: readonly Change[]): Buffer[] {
  const files = changes.flatMap(({ file, [side]: blob }) =>
    blob ? [Buffer.from(`M ${blob.mode} inline ${quoted(file)}\ndata ${blob.bytes.length}\n`), blob.bytes] : [],
  )
  return [
    Buffer.from(`commit refs/heads/${side}\ncommitter replayer <> 0 +0000\ndata 0\n`),
    ...files,
    Buffer.from('\n'),
  ]
}

/** Git is handed the bytes, so it never looks at the folder that commands wrote to. */
export function patchOf(git: PrivateGit, changes: readonly Change[]): Buffer {
  if (!changes.length) return Buffer.alloc(0)
  git.run(['fast-import', '--quiet', '--force'], {
    input: Buffer.concat([...commitOf('before', changes), ...commitOf('after', changes)]),
  })
  return git.run(['diff-tree', '-r', '--binary', '--full-index', '--no-renames', 'before', 'after', '--'])
}
