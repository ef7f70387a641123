import path from 'node:path'
import { z } from 'zod'
import { caseOf } from '../../config/cases.ts'
import type { Project } from '../../config/project.ts'
import { editFile } from '../../system/files/edit.ts'
import { readVersioned, versionedJson } from '../../system/files/versioned-json.ts'
import { scratchPath } from '../../system/files/write.ts'
import { connect } from './connect.ts'
import type { WorkspaceApi } from './workspace-api.ts'

const named = z.object({ name: z.string(), backend: z.string(), workspace: z.string(), case: z.string() })
const FORMAT = { version: 1, schema: z.object({ names: z.array(named) }) } as const
const FILE = 'workspaces.json'

/** What `replay NAME --create` made. The backend picks the workspace's ID, so the name is known only here. */
type Named = z.infer<typeof named>

/** The newest is first. */
function readNames(root: string): Named[] {
  const remedy = 'Delete it, and name each workspace by its ID.'
  return readVersioned(path.join(root, '.replayer', FILE), FORMAT, remedy)?.names ?? []
}

export async function rememberName(root: string, added: Named): Promise<void> {
  await editFile(root, scratchPath(root, FILE), () => versionedJson(FORMAT, { names: [added, ...readNames(root)] }))
}

export interface Located {
  api: WorkspaceApi
  /** The backend's own ID. */
  workspace: string
  /** The case that was asked for, or else the one that the workspace was made for or is listed under. */
  case?: string
}

/** The workspace that a user means by a name or an ID. A name holds only on the backend where it was given. */
export function locateWorkspace(
  project: Project,
  given: string,
  options: { profile?: string; case?: string },
): Located {
  const apiOf = (id = ''): WorkspaceApi =>
    connect(project, { profile: options.profile, target: caseOf(project, options.case ?? id).settings.target })
  const names = readNames(project.root)
  const made = [
    ...names.filter(({ name }) => name === given),
    ...names.filter(({ workspace }) => workspace === given),
  ].find((one) => apiOf(one.case).baseUrl === one.backend)
  const workspace = made?.workspace ?? given
  const listed = [...project.entries.values()].find((entry) => entry.workspace === workspace)
  const id = options.case ?? made?.case ?? listed?.id
  return { api: apiOf(id), workspace, case: id }
}

/** The ID that a name stands for on one backend. Anything else is an ID already. */
export function workspaceId(root: string, { baseUrl }: WorkspaceApi, given: string): string {
  return readNames(root).find(({ name, backend }) => name === given && backend === baseUrl)?.workspace ?? given
}
