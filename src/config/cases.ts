import fs from 'node:fs'
import path from 'node:path'
import { ReplayerError } from '../system/errors.ts'
import { readText } from '../system/files/read.ts'
import { isFolder, namesIn } from '../system/files/walk.ts'
import { nearest } from '../system/text/compare.ts'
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

/** A folder with other signs of a case but no expected.md counts too, so that it is red instead of forgotten. */
function isCase(root: string, id: string): boolean {
  const folder = path.join(root, 'cases', id)
  if (id.startsWith('.')) return false
  if (fs.existsSync(path.join(folder, 'expected.md'))) return true
  const names = namesIn(folder)
  const recorded = names.length > 0 && isFolder(path.join(root, 'fixtures', id))
  return recorded || names.some((name) => /^(expected\.(md|markdown)|prompt\.md$)/i.test(name))
}

export function caseIds(root: string): string[] {
  return namesIn(path.join(root, 'cases')).filter((id) => isCase(root, id))
}

/** The cases that a command was given, by ID or by path, or all of them. */
export function chooseCases(root: string, wanted: readonly string[]): string[] {
  const all = caseIds(root)
  if (!wanted.length) return all
  const chosen = wanted.map((name) => {
    const id = /(?:^|[/\\])cases[/\\]([^/\\]+)/.exec(name)?.[1] ?? name
    if (all.includes(id)) return id
    const remedy = all.length ? `Did you mean ${nearest(id, all)}?` : `Write cases/${id}/expected.md first.`
    throw new ReplayerError(`There is no case ${id}. ${remedy}`)
  })
  return [...new Set(chosen)]
}

export function promptOf({ id, folder }: Case): string {
  return readText(path.join(folder, 'prompt.md'))?.trim() || `Diagnose ${id}`
}
