import fs from 'node:fs'
import path from 'node:path'
import type { z } from 'zod'
import type { Case } from '../config/cases.ts'
import {
  fileHash,
  MANIFEST,
  MANIFEST_FORMAT,
  type Manifest,
  PARTS,
  pinOf,
  pinsFitting,
  RESTORE,
  readSnapshotFiles,
  type SnapshotFiles,
  settleSnapshot,
  snapshotPlaces,
} from '../recording/snapshot-pin.ts'
import { withFixtureLock } from '../recording/swap.ts'
import { ReplayerError, systemCode } from '../system/errors.ts'
import { withLock } from '../system/files/lock.ts'
import { readBytes, shown } from '../system/files/read.ts'
import { firstFault } from '../system/files/schema-fault.ts'
import { versionedJson } from '../system/files/versioned-json.ts'
import { filesBelow, statOf } from '../system/files/walk.ts'
import { cannotWrite, scratchPath, sweep, temporaryFor } from '../system/files/write.ts'
import { byText } from '../system/text/compare.ts'
import { unpack } from '../transcript/reading/rows.ts'

export const MEGABYTE = 2 ** 20
const MOST_BYTES = 300 * MEGABYTE
/** GitHub refuses a file of 100 MB. */
const MOST_FILE_BYTES = 90 * MEGABYTE
/** A project's own rules must not leave `logs/` or `secrets.json` out of a commit, or change a line end. */
const FOR_GIT = { '.gitignore': '!*\n', '.gitattributes': '* -text\n' }

/** A snapshot that is whole. Each file is checked again as it is read, since another run may have replaced it. */
export class Snapshot {
  readonly files: SnapshotFiles

  constructor(files: SnapshotFiles) {
    this.files = files
    if (files.damaged) throw this.#damage(files.damaged)
  }

  get frozenAt(): string | undefined {
    return PARTS.map((part) => this.files.manifest.frozenAt[part]).find(Boolean)
  }

  names(prefix = ''): string[] {
    return Object.keys(this.files.manifest.files).filter((name) => name.startsWith(prefix))
  }

  bytes(name: string): Buffer | undefined {
    const { folder, manifest } = this.files
    if (!Object.hasOwn(manifest.files, name)) return undefined
    const bytes = readBytes(path.join(folder, name))
    if (!bytes || fileHash(bytes) !== manifest.files[name]) throw this.#damage(name)
    return bytes
  }

  json<T>(name: string, schema: z.ZodType<T>): T | undefined {
    const bytes = this.bytes(name)
    if (!bytes) return undefined
    const { data, error } = schema.safeParse(unpack(bytes.toString()))
    if (error) throw this.#damage(name, `is damaged: ${firstFault(error).message}`)
    return data
  }

  #damage(name: string, cause?: string): ReplayerError {
    const file = path.join(this.files.folder, name)
    const what = cause ?? (statOf(file) ? 'was edited, merged or cut short after it was frozen' : 'is missing')
    const instead = 'To remove text from it, add a pattern under "redact" and run: npx replayer redact'
    return new ReplayerError(`${shown(file)} ${what}.\n${RESTORE}\n${instead}`)
  }
}

export function openSnapshot(files: SnapshotFiles | undefined): Snapshot | undefined {
  return files && new Snapshot(files)
}

/** A snapshot that is being changed. Nothing shows in fixtures/ until all of the change has been written. */
export class Draft {
  readonly before?: Snapshot
  readonly frozenAt: Manifest['frozenAt']
  /** Whether the change takes away something that was frozen. The old snapshot is then kept under .replayer/. */
  displaces = false
  /** Whether recordings that were fresh stay so. */
  isRedaction = false
  readonly #folder: string
  readonly #files = new Map<string, { hash: string; size: number; isNew?: true }>()
  #size = 0

  constructor(folder: string, before?: Snapshot) {
    this.#folder = folder
    this.before = before
    this.frozenAt = { ...before?.files.manifest.frozenAt }
    for (const [name, hash] of Object.entries(before?.files.manifest.files ?? {})) {
      const size = statOf(path.join(before?.files.folder ?? '', name))?.size ?? 0
      this.#files.set(name, { hash, size })
      this.#size += size
    }
  }

  get size(): number {
    return this.#size
  }

  has(name: string): boolean {
    return this.#files.has(name)
  }

  remove(prefix: string): void {
    for (const name of this.#files.keys()) if (name.startsWith(prefix)) this.#drop(name)
  }

  /** Refuses where `bytes` more would pass the limit. `narrow` says how to freeze less. */
  requireRoom(bytes: number, narrow: string): void {
    if (this.#size + bytes <= MOST_BYTES) return
    throw new ReplayerError(
      `The snapshot would pass its limit of ${MOST_BYTES / MEGABYTE} MB, so nothing was changed. ${narrow}`,
    )
  }

  write(name: string, content: string | Buffer, narrow: string): void {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content
    this.#drop(name)
    this.requireRoom(bytes.length, narrow)
    if (bytes.length > MOST_FILE_BYTES) {
      const limit = `the limit of ${MOST_FILE_BYTES / MEGABYTE} MB for one file`
      throw new ReplayerError(`The snapshot's ${name} would pass ${limit}, so nothing was changed. ${narrow}`)
    }
    fs.writeFileSync(this.#place(name), bytes)
    this.#files.set(name, { hash: fileHash(bytes), size: bytes.length, isNew: true })
    this.#size += bytes.length
  }

  writeJson(name: string, value: unknown, narrow: string): void {
    this.write(name, `${JSON.stringify(value, null, 1)}\n`, narrow)
  }

  get manifest(): Manifest {
    const files = [...this.#files].sort(([a], [b]) => byText(a, b)).map(([name, { hash }]) => [name, hash])
    const frozenAt = Object.fromEntries(PARTS.map((part) => [part, this.frozenAt[part]]))
    const own = { frozenAt, files: Object.fromEntries(files) }
    return this.isRedaction ? { redacted: { from: pinsFitting(this.before?.files), to: pinOf(own) }, ...own } : own
  }

  /** Brings in what stays, with any file that a person put there. */
  complete(): void {
    const old = this.before?.files
    if (old) {
      const kept = [...this.#files].flatMap(([name, { isNew }]) => (isNew ? [] : name))
      const strays = filesBelow(old.folder).filter((name) => !Object.hasOwn(old.manifest.files, name))
      for (const name of [...kept, ...strays.filter((one) => !this.has(one))])
        fs.copyFileSync(path.join(old.folder, name), this.#place(name), fs.constants.COPYFILE_FICLONE)
    }
    for (const [name, text] of Object.entries(FOR_GIT))
      if (!statOf(this.#place(name))) fs.writeFileSync(this.#place(name), text)
    fs.writeFileSync(this.#place(MANIFEST), versionedJson(MANIFEST_FORMAT, this.manifest), { flush: true })
  }

  #drop(name: string): void {
    if (this.#files.get(name)?.isNew) fs.rmSync(path.join(this.#folder, name))
    this.#size -= this.#files.get(name)?.size ?? 0
    this.#files.delete(name)
  }

  #place(name: string): string {
    const file = path.join(this.#folder, name)
    fs.mkdirSync(path.dirname(file), { recursive: true })
    return file
  }
}

export interface Changed {
  pin: string
  isChanged: boolean
  /** What the change said of itself, for a person. */
  lines: string[]
}

function swapIn(testCase: Case, staged: string): void {
  const { folder, aside } = snapshotPlaces(testCase)
  withFixtureLock(aside, () => {
    settleSnapshot(testCase)
    try {
      if (statOf(folder)) fs.renameSync(folder, aside)
      fs.renameSync(staged, folder)
    } finally {
      settleSnapshot(testCase)
    }
  })
}

/** Changes a case's snapshot, or makes its first, whole or not at all. Runs that overlap take turns. */
export function changeSnapshot(
  testCase: Case,
  change: (draft: Draft) => string[] | Promise<string[]>,
): Promise<Changed> {
  const [{ folder }, root] = [snapshotPlaces(testCase), path.resolve(testCase.fixtures, '../..')]
  return withLock(root, folder, async () => {
    const staged = temporaryFor(folder)
    const discard = (): void => fs.rmSync(staged, { recursive: true, force: true })
    sweep(testCase.fixtures)
    process.once('exit', discard)
    try {
      const draft = new Draft(staged, openSnapshot(readSnapshotFiles(testCase)))
      const lines = await change(draft)
      const [pin, old] = [pinOf(draft.manifest), draft.before?.files.pin]
      if (pin === old) return { pin, isChanged: false, lines }
      draft.complete()
      if (draft.displaces) {
        const copy = scratchPath(root, 'replaced', `${testCase.id}-${old}`)
        fs.cpSync(folder, copy, { recursive: true, mode: fs.constants.COPYFILE_FICLONE })
        lines.push(`This replaced some of what was frozen. The snapshot as it was is in ${shown(copy)}`)
      }
      swapIn(testCase, staged)
      return { pin, isChanged: true, lines }
    } catch (error) {
      throw systemCode(error) && !(error instanceof ReplayerError) ? cannotWrite(folder, error) : error
    } finally {
      process.off('exit', discard)
      discard()
    }
  })
}

/** A time as snapshots spell it: in UTC, to the second. */
export function timeStamp(milliseconds = Date.now()): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+Z$/, 'Z')
}

/** A name from outside, as part of a file's. */
export function fileName(name: string): string {
  return name.replace(/[^\w.[\]-]|^\./g, '_')
}
