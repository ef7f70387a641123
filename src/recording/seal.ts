import fs from 'node:fs'
import path from 'node:path'
import { z } from 'zod'
import type { Case } from '../config/cases.ts'
import { digest } from '../system/files/hash.ts'
import type { Change } from './pins.ts'

// A seal catches accidents and shortcuts: a merge, an edit, a copy. It is no signature, since a fork must be able to make one.

export const sealSchema = z.object({
  case: z.string(),
  /** The digest of all that the trial holds. */
  trial: z.string(),
  /** The digest of the case's ID and of every trial's digest, in order. */
  recording: z.string(),
})

export type Seal = z.infer<typeof sealSchema>

/** What is known of a trial from its file. Writing it again keeps each flaw, and gives no seal to one that had none. */
export interface Stored {
  /** The file's name. */
  name: string
  seal?: Seal
  isEdited: boolean
  /** Whether the trials beside it are not those that it was sealed with. */
  isMixed: boolean
}

/** Taken over the JSON's value, so that line ends, indentation and escapes make no difference. */
export function contentDigest(json: object): string {
  return digest(JSON.stringify({ ...json, version: undefined, of: undefined, seal: undefined }))
}

function recordingDigest(id: string, trials: readonly string[]): string {
  return digest([id, ...trials].join('\n'))
}

interface Read {
  name: string
  json: object
  of: number
  seal?: Seal
}

/** Checks the files of one recording against their seals. */
export function checkSeals(files: readonly Read[]): Stored[] {
  const claimed = files.some(({ seal }) => seal)
    ? files.map(({ seal, json }) => seal?.trial ?? contentDigest(json))
    : []
  return files.map(({ name, json, of, seal }) => ({
    name,
    seal,
    isEdited: seal !== undefined && seal.trial !== contentDigest(json),
    isMixed: seal !== undefined && (of !== files.length || seal.recording !== recordingDigest(seal.case, claimed)),
  }))
}

/** The seals for the trials of one recording, each given as the JSON that is to be written. */
export function sealsFor(id: string, trials: readonly { json: object; stored?: Stored }[]): (Seal | undefined)[] {
  const digests = trials.map(({ json, stored }) => (stored?.isEdited && stored.seal?.trial) || contentDigest(json))
  return trials.map(({ stored }, index) => {
    if (stored && !stored.seal) return undefined
    const owner = stored?.seal?.case ?? id.normalize('NFC')
    const recording = stored?.isMixed ? 'broken' : recordingDigest(owner, digests)
    return { case: owner, trial: digests[index] ?? '', recording }
  })
}

/** What a trial's seal has against it, in this case. */
export function sealFlaws(stored: Stored | undefined, { id, folder, renamedFrom }: Case): Change[] {
  if (!stored?.seal) return []
  const { name, seal, isEdited, isMixed } = stored
  const restore = 'Restore it from git if that was a mistake'
  const messages = [
    isEdited && `fixtures/${id}/${name} was edited by hand, or merged, after it was recorded. ${restore}`,
    isMixed && `the trials in fixtures/${id}/ are not one recording: one was added, dropped or replaced. ${restore}`,
  ]
  if (seal.case !== id.normalize('NFC')) {
    const isCopy = fs.existsSync(path.join(folder, '..', seal.case, 'expected.md'))
    const isRenamed = !isCopy && renamedFrom?.some((old) => old.normalize('NFC') === seal.case)
    const entry = `{ id: ${JSON.stringify(id)}, renamedFrom: ${JSON.stringify(seal.case)} }`
    const remedy = isCopy ? '' : `. If the case was only renamed, say so in cases/cases.yaml: - ${entry}`
    messages.push(!isRenamed && `fixtures/${id}/ was recorded for another case, ${seal.case}${remedy}`)
  }
  return messages.flatMap((message) => (message ? { kind: 'seal', message } : []))
}
