import fs from 'node:fs'
import path from 'node:path'
import { z } from 'zod'
import type { Case } from '../config/cases.ts'
import { ReplayerError } from '../system/errors.ts'
import { digest } from '../system/files/hash.ts'
import { readBytes, shown } from '../system/files/read.ts'
import { readVersioned } from '../system/files/versioned-json.ts'
import { statOf } from '../system/files/walk.ts'
import { withFixtureLock } from './swap.ts'

/** Each is a folder of the snapshot. The first that it has gives the time of the freeze. */
export const PARTS = ['kubernetes', 'prometheus', 'calls'] as const
export const MANIFEST = 'snapshot.json'
export const RESTORE = 'Restore the snapshot from git, or delete its folder and freeze the incident again.'
/** The pin of a case with no snapshot. */
export const NO_SNAPSHOT = 'none'

const manifest = z.object({
  frozenAt: z.partialRecord(z.enum(PARTS), z.iso.datetime()),
  /** The pins that it had before `replayer redact`. They stand for as long as its own is `to`. */
  redacted: z.object({ from: z.array(z.string()), to: z.string() }).optional(),
  files: z.record(z.string().regex(/^(?:\w+)(?:\/(?!\.\.?(?:\/|$))[^/\\]+)+$/), z.string()),
})

export const MANIFEST_FORMAT = { version: 1, schema: manifest }
export type Manifest = z.infer<typeof manifest>
export type Part = (typeof PARTS)[number]

/** A snapshot as it lies on disk. */
export interface SnapshotFiles {
  folder: string
  manifest: Manifest
  /** Of the files as they are, whatever the manifest says of them. */
  pin: string
  /** The first file that is not as the manifest says. */
  damaged?: string
  stamp: string
}

/** Line ends aside, since git may change them. */
export function fileHash(bytes: Buffer): string {
  return digest(
    bytes.includes('\r\n') ? Buffer.from(bytes.toString('latin1').replace(/\r+\n/g, '\n'), 'latin1') : bytes,
  )
}

export function pinOf({ frozenAt, files }: Manifest): string {
  return digest(JSON.stringify([PARTS.map((part) => frozenAt[part]), files]))
}

/** Where a case's snapshot is, and where it waits for the moment in which a new one takes its place. */
export function snapshotPlaces({ fixtures }: Case): { folder: string; aside: string } {
  return { folder: path.join(fixtures, 'snapshot'), aside: path.join(fixtures, '.old-snapshot') }
}

/** Puts back a snapshot that a killed run had set aside. Call it under the lock of `aside`. */
export function settleSnapshot(testCase: Case): void {
  const { folder, aside } = snapshotPlaces(testCase)
  if (!statOf(aside)) return
  if (statOf(folder)) fs.rmSync(aside, { recursive: true, force: true })
  else fs.renameSync(aside, folder)
}

/** Hashes a case's snapshot, if it has one. `earlier` spares that where no file has been touched since. */
export function readSnapshotFiles(testCase: Case, earlier?: SnapshotFiles): SnapshotFiles | undefined {
  const { folder, aside } = snapshotPlaces(testCase)
  // A killed run may have left the old one beside the new, with the very text that `redact` removed.
  if (!statOf(folder) || statOf(aside)) {
    if (!statOf(aside) && !statOf(folder)) return undefined
    withFixtureLock(aside, () => settleSnapshot(testCase))
  }
  const read = readVersioned(path.join(folder, MANIFEST), MANIFEST_FORMAT, RESTORE)
  if (!read) throw new ReplayerError(`${shown(path.join(folder, MANIFEST))} is missing.\n${RESTORE}`)
  const names = Object.keys(read.files)
  const stats = [MANIFEST, ...names].map((name) => statOf(path.join(folder, name)))
  const stamp = digest(stats.map((stat) => `${stat?.ino} ${stat?.size} ${stat?.ctimeMs}`).join())
  if (earlier?.stamp === stamp) return earlier
  const hashOf = (name: string): string => {
    const bytes = readBytes(path.join(folder, name))
    return bytes ? fileHash(bytes) : ''
  }
  const files = Object.fromEntries(names.map((name) => [name, hashOf(name)]))
  const damaged = names.find((name) => files[name] !== read.files[name])
  return { folder, manifest: read, pin: pinOf({ ...read, files }), damaged, stamp }
}

/** The pins under which a recording is fresh. */
export function pinsFitting(files: SnapshotFiles | undefined): string[] {
  if (!files) return [NO_SNAPSHOT]
  const { redacted } = files.manifest
  return [files.pin, ...(redacted?.to === files.pin ? redacted.from : [])]
}
