import fs from 'node:fs'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import { listCase } from '../../config/case-list.ts'
import { caseOf, requireCaseId } from '../../config/cases.ts'
import type { Project } from '../../config/project.ts'
import { type Run, workflowPathOf } from '../../github/actions.ts'
import { draftRubric } from '../../rubric/draft.ts'
import { ReplayerError } from '../../system/errors.ts'
import { MOST_FILE_BYTES } from '../../system/files/read.ts'
import { versionedJson } from '../../system/files/versioned-json.ts'
import { createFile, scratchPath, writeFile } from '../../system/files/write.ts'
import { printable } from '../../system/text/escape.ts'
import type { Redact } from '../../system/text/redact.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { blocksOf } from '../logs/blocks.ts'
import { safeLines } from '../logs/clean.ts'
import { requireDiagnosable } from './failure.ts'
import { FILES_FOLDER, INCIDENT, INCIDENT_FILE, logPath } from './frozen-source.ts'
import { DONE_MARKER } from './report.ts'
import { type Failure, failedJobs, type Repository, type Source } from './source.ts'

const CALLED_WORKFLOW = /\buses: {1,9}["']?\.\/(\.github\/workflows\/[\w.-]{1,200})/g

/** The log as the agent sees it: cleaned and redacted, with every line at its own number. */
async function* safeText(log: string, redact: Redact): AsyncGenerator<string> {
  for await (const block of blocksOf(log))
    yield safeLines(block, redact)
      .map(({ text }) => `${text}\n`)
      .join('')
}

async function freezeLogs(repository: Repository, { run }: Failure, inputs: string, redact: Redact): Promise<number[]> {
  const frozen: number[] = []
  for (const job of failedJobs(run)) {
    const log = await repository.log(job)
    if (!log) continue
    const file = logPath(inputs, job)
    fs.mkdirSync(path.dirname(file), { recursive: true })
    await pipeline(safeText(log, redact), fs.createWriteStream(file))
    if (fs.statSync(file).size > MOST_FILE_BYTES)
      throw new ReplayerError(`The log of job ${job.id} is too large for a case. Capture a smaller incident.`)
    frozen.push(job.id)
  }
  return frozen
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
    const logs = await freezeLogs(repository, failure, staged, redact)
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
