import fs from 'node:fs'
import path from 'node:path'
import { ReplayerError } from '../system/errors.ts'
import { readText } from '../system/files/read.ts'
import { filesBelow, isFolder, namesIn, statOf } from '../system/files/walk.ts'
import { editDistance, nearest } from '../system/text/compare.ts'
import { decodeLoosely } from '../system/text/encoding.ts'
import { isUntouchedExample, NEVER_LIVE } from './example.ts'
import type { Project } from './project.ts'
import type { Settings } from './settings.ts'

export interface Case {
  id: string
  /** cases/ID */
  folder: string
  /** fixtures/ID */
  fixtures: string
  rubricFile: string
  /** The project's settings, with this case's overrides. */
  settings: Settings
  title?: string
  workspace?: string
  /** Earlier IDs, whose recordings are still this case's. */
  renamedFrom?: string[]
}

/** Why an ID cannot name a folder and a module on every system, if it cannot. */
export function caseIdProblem(id: string): string | undefined {
  const character = /[/\\#?%*:<>|"\p{Cc}]/u.exec(id)?.[0]
  const cause =
    (character && `it contains ${JSON.stringify(character)}`) ||
    (!id && 'it is empty') ||
    (/^[.\s]|[.\s]$/.test(id) && 'it starts or ends with a dot or a space') ||
    (Buffer.byteLength(id) > 200 && 'it is over 200 bytes long') ||
    (/^(node_modules|cases\.yaml|TEMPLATE\.md)$/i.test(id) && 'that name is reserved')
  return cause ? `${JSON.stringify(id)} cannot be a case ID, because ${cause}.` : undefined
}

export function requireCaseId(id: string): string {
  const problem = caseIdProblem(id)
  if (problem) throw new ReplayerError(`${problem} Name the case with --case, such as --case O11Y-123.`)
  return id
}

/** A warning, where one of these IDs differs from `id` only in letter case. */
export function twinOf(id: string, others: readonly string[]): string | undefined {
  const twin = others.find((other) => other !== id && other.toLowerCase() === id.toLowerCase())
  return twin && `${id} and ${twin} differ only in letter case, and are one folder on macOS and Windows.`
}

export function caseOf({ root, settings, entries }: Project, id: string): Case {
  const entry = entries.get(id)
  const folder = path.join(root, 'cases', id)
  return {
    id,
    folder,
    fixtures: path.join(root, 'fixtures', id),
    rubricFile: path.join(folder, 'expected.md'),
    title: entry?.title,
    workspace: entry?.workspace,
    renamedFrom: [entry?.renamedFrom].flat().filter((old) => typeof old === 'string'),
    settings: entry
      ? {
          ...settings,
          skills: entry.skills ?? settings.skills,
          target: entry.target ?? settings.target,
          trials: entry.trials ?? settings.trials,
          followUps: entry.followUps ?? settings.followUps,
        }
      : settings,
  }
}

/** Whether a file is called expected.md, or was meant to be: Expected.md, expected.md.txt, expcted.md, rubric.md. */
function isRubricName(name: string): boolean {
  const stem = /^([^.].*?)(?:\.(?:md|mdx|markdown)(?:\.\w+)?|\.txt)?\s*$/i.exec(name)?.[1]?.toLowerCase() ?? ''
  if (/^(?:expected|expectations?|rubric)$/.test(stem)) return true
  return (
    /\.md$/i.test(name) && (/^expected[ _(-]/.test(stem) || (stem.length < 11 && editDistance(stem, 'expected') <= 2))
  )
}

/** A rubric that stands in cases/ with no folder of its own. */
function isLooseRubric(file: string): boolean {
  if (!/\.md$/i.test(file) || /template|readme|example/i.test(path.basename(file)) || !statOf(file)?.isFile())
    return false
  const prose = decodeLoosely(fs.readFileSync(file)).replace(/```.*?```/gs, '')
  return /^#.*(?:rubric|评分)/im.test(prose) && /^\s*[-*+] \[[ x]\] /im.test(prose)
}

/** The folders with a rubric below cases/ID. A case's inputs may hold any file. */
function nestedCases(folder: string): string[] {
  const files = filesBelow(folder, (name) => /(?:^|\/)(?:\.|inputs$)/.test(name))
  const folders = files.filter((file) => isRubricName(path.posix.basename(file))).map(path.posix.dirname)
  return [...new Set(folders)].filter((name) => name !== '.')
}

/** The files that nearly every case has, and no more. Such a folder needs no closer look, which a large suite would feel. */
const USUAL = /^(?:(?:expected|prompt|postmortem)\.md|inputs)$/

/** What has other signs of a case, but not expected.md in the right place, counts too, so that it is red instead of forgotten. */
function casesAt(root: string, id: string): string[] {
  if (id.startsWith('.')) return []
  const folder = path.join(root, 'cases', id)
  const names = namesIn(folder)
  if (!names.length) return isLooseRubric(folder) ? [id] : []
  const nested = names.every((name) => USUAL.test(name)) ? [] : nestedCases(folder)
  const isCase =
    names.includes('expected.md') ||
    names.some((name) => isRubricName(name) || /^prompt\.md$/i.test(name)) ||
    (!nested.length && isFolder(path.join(root, 'fixtures', id)))
  return [...(isCase ? [id] : []), ...nested.map((name) => `${id}/${name}`)]
}

const allIds = (root: string): string[] => namesIn(path.join(root, 'cases')).flatMap((id) => casesAt(root, id))

export function isExampleCase({ id, folder }: Case): boolean {
  return isUntouchedExample(path.resolve(folder, '../..'), id)
}

/** The cases without the untouched example, which no agent can diagnose and no gate should rest on. */
export function ownCaseIds(root: string): string[] {
  return allIds(root).filter((id) => !isUntouchedExample(root, id))
}

/**
 * Every case, and whatever was meant as one. `misplacement` says why one of those cannot run.
 * The untouched example counts only while there is no other.
 */
export function caseIds(root: string): string[] {
  const own = ownCaseIds(root)
  return own.length ? own : allIds(root)
}

/** The incidents that have a snapshot, and are no case yet. */
export function frozenOnly(root: string): string[] {
  const cases = new Set(allIds(root))
  const fixtures = path.join(root, 'fixtures')
  return namesIn(fixtures).filter((id) => !cases.has(id) && statOf(path.join(fixtures, id, 'snapshot/snapshot.json')))
}

/** Why what `caseIds` lists is no case as it stands, and the remedy. */
export function misplacement(id: string, folder: string): string {
  const orHide = 'To keep it without running it, start its name with a dot.'
  const own = id.slice(id.lastIndexOf('/') + 1).replace(/\.md$/i, '')
  if (id.includes('/')) return `cases/${id} is in a subfolder, where no case runs. Move it to cases/${own}. ${orHide}`
  if (statOf(folder)?.isFile())
    return `cases/${id} has no folder, so it is no case. Move it to cases/${own}/expected.md. ${orHide}`
  const near = namesIn(folder).find((name) => name !== 'expected.md' && isRubricName(name))
  const remedy = near
    ? `Rename ${JSON.stringify(near)} to expected.md.`
    : "Write it, with that exact name, or remove the case's folder."
  return `cases/${id}/expected.md does not exist. ${remedy}`
}

/** The cases that a command was given, by ID or by path, or all of them. */
export function chooseCases(root: string, wanted: readonly string[]): string[] {
  const all = caseIds(root)
  if (!wanted.length) return all
  const chosen = wanted.map((name) => {
    const below = /(?:^|[/\\])cases[/\\](.+)/.exec(name)?.[1]?.replaceAll('\\', '/')
    const id =
      below === undefined
        ? name
        : (all.findLast((one) => `${below}/`.startsWith(`${one}/`)) ?? below.replace(/\/.*/, ''))
    if (all.includes(id)) return id
    const remedy = all.length ? `Did you mean ${nearest(id, all)}?` : `Write cases/${id}/expected.md first.`
    throw new ReplayerError(`There is no case ${id}. ${remedy}`)
  })
  return [...new Set(chosen)]
}

/** The same, for a command that runs the agent. */
export function chooseLiveCases(root: string, wanted: readonly string[]): string[] {
  if (wanted.some((name) => isUntouchedExample(root, name))) throw new ReplayerError(NEVER_LIVE)
  return chooseCases(root, wanted).filter((id) => !isUntouchedExample(root, id))
}

export function promptOf({ id, folder }: Case): string {
  return readText(path.join(folder, 'prompt.md'))?.trim() || `Diagnose ${id}`
}
