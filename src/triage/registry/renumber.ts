import fs from 'node:fs'
import path from 'node:path'
import { isFolder, relativeTo } from '../../system/files/walk.ts'
import { createFile, writeFile } from '../../system/files/write.ts'
import { git } from '../../system/process/git.ts'
import { type Entry, editRegistry, planFile, readPlan } from './entries.ts'
import { type BaseRegistry, type Clash, findClashes, freeIds, type KnownMark, knownMarks } from './ids.ts'
import { isPlanOf, renderLostPlan } from './plan.ts'
import { similarity } from './similar.ts'

interface Move extends Clash {
  /** The entry as it was. */
  old: Entry
}

export interface Renumbered {
  from: string
  entry: Entry
  /** The `known:` marks that may mean this issue. Only a person edits a rubric. */
  marks: KnownMark[]
  /** A plan that still holds the text of both issues. */
  mixedPlan?: string
}

const CONFLICT = /^<{7} /m

function closeness(a: Entry, b: Entry): number {
  const samePlace = a.affects.some((ours) =>
    b.affects.some(({ skill, file }) => skill === ours.skill && file === ours.file),
  )
  return similarity(a.title, b.title) + Number(samePlace)
}

/** A link to an ID that two entries held follows the one that it resembles. */
function relink(entries: readonly Entry[], { old, entry, keeper }: Move): void {
  for (const other of entries) {
    if (other === entry || !other.possible_duplicates.includes(old.id)) continue
    if (keeper && other !== keeper && closeness(other, entry) <= closeness(other, keeper)) continue
    other.possible_duplicates = other.possible_duplicates.map((id) => (id === old.id ? entry.id : id))
  }
}

/** A merge keeps one of two plans with the same path. The other is still in the history. */
function recoverPlan(root: string, file: string, entry: Entry): string {
  const name = `./${relativeTo(root, file)}`
  const commits = git(root, ['log', '--all', '--full-history', '-50', '--format=%H', '--', name]).stdout.split('\n')
  for (const commit of ['MERGE_HEAD', ...commits.filter(Boolean)]) {
    const { stdout } = git(root, ['show', `${commit}:${name}`])
    if (isPlanOf(entry, stdout) && !CONFLICT.test(stdout)) return stdout
  }
  return renderLostPlan(entry)
}

/** Returns the path of a plan that a person has to untangle. */
function movePlan(root: string, { old, entry, keeper }: Move): string | undefined {
  const [from, to] = [planFile(root, old), planFile(root, entry)]
  if (!from || !to || from === to) return undefined
  const folder = path.join(root, 'issues', old.id)
  if (!keeper && path.dirname(from) === folder && isFolder(folder)) {
    fs.renameSync(folder, path.dirname(to))
    return undefined
  }
  const plan = readPlan(root, old)
  const rival = keeper && planFile(root, keeper) === from ? keeper : undefined
  const isMixed = plan !== undefined && CONFLICT.test(plan)
  const isOurs = plan !== undefined && !isMixed && (!rival || (isPlanOf(entry, plan) && !isPlanOf(rival, plan)))
  if (!createFile(to, isOurs ? plan : recoverPlan(root, from, entry))) return undefined
  if (isOurs && rival) writeFile(from, recoverPlan(root, from, rival))
  else if (isOurs) fs.rmSync(from)
  return isMixed ? relativeTo(root, from) : undefined
}

/** Gives a new ID to each entry whose ID belongs to another issue, here or in the base. */
export async function renumber(root: string, base?: BaseRegistry): Promise<Renumbered[]> {
  let moves: Move[] = []
  await editRegistry(root, (entries) => {
    const ids = freeIds(root, [...entries, ...(base?.entries ?? [])])
    moves = findClashes(entries, base).map((clash) => ({ ...clash, old: { ...clash.entry } }))
    for (const move of moves) {
      const { entry, old } = move
      entry.id = ids.next().value
      const folders = old.fix_plan?.split(/[\\/]/) ?? []
      if (folders.at(-2) === old.id) entry.fix_plan = `${entry.id}/${folders.at(-1)}`
      relink(entries, move)
    }
  })
  const marks = moves.length ? knownMarks(root) : []
  return moves.map((move) => {
    const { old, entry, keeper } = move
    const ours = marks.filter((mark) => mark.id === old.id && (!keeper || entry.found_in.includes(mark.case)))
    return { from: old.id, entry, marks: ours, mixedPlan: movePlan(root, move) }
  })
}
