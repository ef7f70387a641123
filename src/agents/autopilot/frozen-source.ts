import fs from 'node:fs'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import { z } from 'zod'
import { listCase } from '../../config/case-list.ts'
import { caseOf, requireCaseId } from '../../config/cases.ts'
import type { Project } from '../../config/project.ts'
import { type Job, type Run, workflowPathOf } from '../../github/actions.ts'
import { draftRubric } from '../../rubric/draft.ts'
import { ReplayerError } from '../../system/errors.ts'
import { MOST_FILE_BYTES, readText, shown } from '../../system/files/read.ts'
import { readVersioned, type StoredFormat, versionedJson } from '../../system/files/versioned-json.ts'
import { statOf } from '../../system/files/walk.ts'
import { createFile, scratchPath, writeFile } from '../../system/files/write.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { printable } from '../../system/text/escape.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { blocksOf } from '../logs/blocks.ts'
import { safeLines } from '../logs/clean.ts'
import { requireDiagnosable } from './failure.ts'
import { DONE_MARKER } from './report.ts'
import { allowedName, type Failure, failedJobs, failureSchema, type Repository, type Source } from './source.ts'

const INCIDENT_FILE = 'incident.json'
const FILES_FOLDER = 'files'

const INCIDENT: StoredFormat<Failure & { logs: number[] }> = {
  version: 1,
  schema: failureSchema.extend({
    /** The jobs whose logs were frozen. */
    logs: z.array(z.int()).min(1),
  }),
}

/** Not `.log`, which many projects have git ignore. */
function logPath(inputs: string, { id }: Pick<Job, 'id'>): string {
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
      runs: absent,
      pulls: absent,
      pull: absent,
      diff: absent,
    }
  }
  return { source: { repository }, failure, files }
}

const CALLED_WORKFLOW = /\buses: {1,9}["']?\.\/(\.github\/workflows\/[\w.-]{1,200})/g

/** The log as the agent sees it: cleaned and redacted, with every line at its own number. */
async function* safeText(log: string, redact: Redact): AsyncGenerator<string> {
  for await (const block of blocksOf(log))
    yield safeLines(block, redact)
      .map(({ text }) => `${text}\n`)
      .join('')
}

/** The run's workflow, and those of the same repository that it calls. */
async function freezeWorkflows(repository: Repository, run: Run, inputs: string, redact: Redact): Promise<void> {
  const names = new Set([workflowPathOf(run)])
  for (const name of names) {
    const text = name && (await repository.workflow({ ...run, path: name }))
    if (!name || !text) continue
    writeFile(path.join(inputs, FILES_FOLDER, name), redact(text))
    for (const [, called] of text.matchAll(CALLED_WORKFLOW)) names.add(called)
  }
}

function incidentJson(failure: Failure, logs: number[], redact: Redact): string {
  // An earlier diagnosis would give the answer away.
  const comments = failure.issue.comments.filter(({ body }) => !body.includes(DONE_MARKER))
  const incident = INCIDENT.schema.parse({ ...failure, issue: { ...failure.issue, comments }, logs })
  const safe = JSON.stringify(incident, (_, value: unknown) => (typeof value === 'string' ? redact(value) : value))
  return versionedJson(INCIDENT, JSON.parse(safe))
}

/** Freezes a failure as a case. Its inputs/ appear whole or not at all, and nothing is overwritten. */
export async function capture(
  project: Project,
  id: string,
  source: Source,
  failure: Failure,
  redact: Redact,
): Promise<void> {
  const { folder, rubricFile } = caseOf(project, requireCaseId(id))
  const inputs = path.join(folder, 'inputs')
  const type = project.entries.get(id)?.target?.type ?? 'autopilot'
  const taken =
    (fs.lstatSync(inputs, { throwIfNoEntry: false }) && 'already has inputs/') ||
    (type !== 'autopilot' && `has the target ${type}`)
  if (taken) throw new ReplayerError(`Case ${id} ${taken}. Give --capture another name.`)
  await requireDiagnosable(source, failure)
  const repository = source.repository(failure.repo)
  const staged = scratchPath(project.root, `capture-${process.pid}`)
  try {
    const logs: number[] = []
    for (const job of failedJobs(failure.run)) {
      const log = await repository.log(job)
      if (!log) continue
      const file = logPath(staged, job)
      fs.mkdirSync(path.dirname(file), { recursive: true })
      await pipeline(safeText(log, redact), fs.createWriteStream(file))
      if (fs.statSync(file).size > MOST_FILE_BYTES)
        throw new ReplayerError(`The log of job ${job.id} is too large for a case. Capture a smaller incident.`)
      logs.push(job.id)
    }
    await freezeWorkflows(repository, failure.run, staged, redact)
    writeFile(path.join(staged, INCIDENT_FILE), incidentJson(failure, logs, redact))
    await listCase(project, {
      id,
      title: oneLine(printable(redact(failure.issue.title))),
      target: { type: 'autopilot' },
    })
    createFile(rubricFile, draftRubric(id))
    fs.renameSync(staged, inputs)
  } finally {
    fs.rmSync(staged, { recursive: true, force: true })
  }
}
