import path from 'node:path'
import { messageOf, ReplayerError } from '../../system/errors.ts'
import { lineEndOf, rewriteFile } from '../../system/files/edit.ts'
import { readText } from '../../system/files/read.ts'
import { type IssueIds, partsOf } from './parts.ts'
import type { Postmortem } from './postmortem.ts'
import { fill, NOTES, readTemplate } from './template.ts'

const MARKER = '<!-- replayer:postmortem'
const HEADER = `${MARKER} Runs rewrite this file down to its Notes. Delete this line to keep it as it is. -->\n`

const fileOf = (root: string, { id }: Postmortem): string => path.join(root, 'cases', id, 'postmortem.md')

/** The file with all but its Notes rewritten. Undefined where a person wrote it, or its Notes cannot be found. */
function rewritten(
  old: string | undefined,
  template: readonly string[],
  postmortem: Postmortem,
  ids: IssueIds,
): string | undefined {
  const notesAt = old?.search(NOTES) ?? -1
  if (old !== undefined && (!old.trimStart().startsWith(MARKER) || notesAt < 0)) return undefined
  const body = HEADER + fill(template, partsOf(postmortem, ids))
  return body.replaceAll('\n', lineEndOf(old)) + (old?.slice(notesAt) ?? '## Notes\n')
}

/** Returns false, and leaves the file alone, where it is a person's. */
export function writePostmortem(
  root: string,
  template: readonly string[],
  postmortem: Postmortem,
  ids: IssueIds,
): boolean {
  let isOurs = true
  rewriteFile(fileOf(root, postmortem), (old) => {
    const text = rewritten(old, template, postmortem, ids)
    isOurs = text !== undefined
    return text
  })
  return isOurs
}

/** Whether there is nothing to register, and the file already says all that would be written. */
export function isWrittenUp(root: string, template: readonly string[], postmortem: Postmortem): boolean {
  const old = postmortem.sightings.length ? undefined : readText(fileOf(root, postmortem))
  return old !== undefined && rewritten(old, template, postmortem, new Map()) === old
}

/** Enters the findings in the registry, whose code loads only where there are some. */
export async function registerFindings(root: string, postmortems: readonly Postmortem[]): Promise<IssueIds> {
  const sightings = postmortems.flatMap((postmortem) => postmortem.sightings)
  return sightings.length ? (await import('../registry/register.ts')).register(root, sightings) : new Map()
}

/** One that cannot be written stops none of the others. */
export function writePostmortems(root: string, postmortems: readonly Postmortem[], ids: IssueIds): void {
  const template = postmortems.length ? readTemplate(root) : []
  const faults = postmortems.flatMap((postmortem) => {
    try {
      writePostmortem(root, template, postmortem, ids)
      return []
    } catch (error) {
      return messageOf(error)
    }
  })
  if (faults.length) throw new ReplayerError(faults.slice(0, 5).join('\n'))
}
