import path from 'node:path'
import { z } from 'zod'
import { type Job, workflowPathOf } from '../../github/actions.ts'
import { ReplayerError } from '../../system/errors.ts'
import { readText, shown } from '../../system/files/read.ts'
import { readVersioned, type StoredFormat } from '../../system/files/versioned-json.ts'
import { statOf } from '../../system/files/walk.ts'
import { allowedName, type Failure, failureSchema, type Repository, type Source } from './source.ts'

export const INCIDENT_FILE = 'incident.json'
export const FILES_FOLDER = 'files'

export const INCIDENT: StoredFormat<Failure & { logs: number[] }> = {
  version: 1,
  schema: failureSchema.extend({
    /** The jobs whose logs were frozen. */
    logs: z.array(z.int()).min(1),
  }),
}

/** Not `.log`, which many projects have git ignore. */
export function logPath(inputs: string, { id }: Pick<Job, 'id'>): string {
  return path.join(inputs, 'logs', `${id}.txt`)
}

/** The incident in a case's inputs/, and the folder of its files. */
export function openFrozen(inputs: string): { source: Source; failure: Failure; files: string } {
  const remedy = 'Restore it from git, or freeze an incident with: npx replayer diagnose ISSUE --capture CASE'
  const missing = (file: string): ReplayerError => new ReplayerError(`${shown(file)} is missing. ${remedy}`)
  const failure = readVersioned(path.join(inputs, INCIDENT_FILE), INCIDENT, remedy)
  if (!failure) throw missing(path.join(inputs, INCIDENT_FILE))
  const lost = failure.logs.map((id) => logPath(inputs, { id })).find((file) => !statOf(file)?.isFile())
  if (lost) throw missing(lost)
  const { issue, issueRepo, run, repo, logs } = failure
  const files = path.join(inputs, FILES_FOLDER)

  function absent(): never {
    throw new Error(
      `That is not available. Only issue ${issue.number} of ${issueRepo} and run ${run.id} of ${repo} are.`,
    )
  }

  function repository(given?: string): Repository {
    const name = allowedName([issueRepo, repo], given) ?? absent()
    return {
      name,
      issue: async (number) => (name === issueRepo && number === issue.number ? issue : absent()),
      run: async (id) => (name === repo && id === run.id ? run : absent()),
      log: async (job) => (logs.includes(job.id) ? logPath(inputs, job) : undefined),
      async workflow(wanted): Promise<string | undefined> {
        const file = workflowPathOf(wanted)
        return file && readText(path.join(files, file))
      },
      live: absent,
    }
  }
  return { source: { repository }, failure, files }
}
