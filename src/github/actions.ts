import fs from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { z } from 'zod'
import { within } from '../system/deadline.ts'
import { withLf } from '../system/files/read.ts'
import { describeNetworkFault, httpFetch } from '../system/http.ts'
import { decode } from '../system/text/encoding.ts'
import { GitHubError, parseReply } from './fault.ts'
import type { GitHub } from './github.ts'

const DOWNLOAD_MS = 300_000
const text = z.string().nullish()
const state = { status: text, conclusion: text }

export const runSchema = z.object({
  id: z.int(),
  name: text,
  path: text,
  event: text,
  ...state,
  run_attempt: z.int().default(1),
  run_started_at: text,
  head_branch: text,
  head_sha: text,
  html_url: text,
})

export const jobSchema = z.object({
  id: z.int(),
  name: z.string(),
  ...state,
  started_at: text,
  completed_at: text,
  steps: z.array(z.object({ name: z.string(), ...state })).default([]),
})

export type Run = z.infer<typeof runSchema>
export type Job = z.infer<typeof jobSchema>

export function isGone(error: unknown): boolean {
  return error instanceof GitHubError && (error.status === 404 || error.status === 410)
}

/** A run's latest attempt, with its jobs. */
export async function readRun({ octokit, owner, repo }: GitHub, id: number): Promise<Run & { jobs: Job[] }> {
  const query = { owner, repo, run_id: id }
  const run = parseReply(runSchema, (await octokit.rest.actions.getWorkflowRun(query)).data, 'a workflow run')
  const jobs = await octokit.paginate(octokit.rest.actions.listJobsForWorkflowRun, { ...query, per_page: 100 })
  return { ...run, jobs: parseReply(z.array(jobSchema), jobs, 'a list of jobs') }
}

export interface RunFilter {
  /** A file name or an ID. */
  workflow?: string
  branch?: string
  limit: number
}

/** The newest runs. */
export async function listRuns({ octokit, owner, repo }: GitHub, filter: RunFilter): Promise<Run[]> {
  const query = { owner, repo, branch: filter.branch, per_page: filter.limit }
  const { data } = filter.workflow
    ? await octokit.rest.actions.listWorkflowRuns({ ...query, workflow_id: filter.workflow })
    : await octokit.rest.actions.listWorkflowRunsForRepo(query)
  return parseReply(z.object({ workflow_runs: z.array(runSchema) }), data, 'a list of runs').workflow_runs
}

/** The workflow file as it was at the run's commit, where there is one. */
export async function readWorkflow({ octokit, owner, repo }: GitHub, run: Run): Promise<string | undefined> {
  const path = workflowPathOf(run)
  if (!path) return undefined
  const { data } = await octokit.request('GET /repos/{owner}/{repo}/contents/.github/workflows/{name}', {
    owner,
    repo,
    name: path.split('/').at(-1),
    ref: run.head_sha ?? undefined,
  })
  const { content } = parseReply(z.object({ content: z.string() }), data, 'a file')
  return withLf(decode(Buffer.from(content, 'base64'), path))
}

/** A run's `path` may end in `@ref`, or name a workflow of GitHub's own, which has no file. */
export function workflowPathOf({ path }: Run): string | undefined {
  return /^\.github\/workflows\/[^/\\@]+\.ya?ml(?=@|$)/.exec(path ?? '')?.[0]
}

/** Streams a job's log to a file. False where the log has expired, or does not exist yet. */
export function downloadLog(github: GitHub, jobId: number, file: string): Promise<boolean> {
  return within({ ms: DOWNLOAD_MS, stop: github.stop }, (signal) => saveLog(github, jobId, file, signal))
}

async function saveLog(github: GitHub, jobId: number, file: string, signal: AbortSignal): Promise<boolean> {
  const { octokit, owner, repo } = github
  const request = { redirect: 'manual', parseSuccessResponseBody: false } as const
  try {
    const reply = await octokit.rest.actions.downloadJobLogsForWorkflowRun({ owner, repo, job_id: jobId, request })
    let body = reply.data
    if (reply.headers.location) {
      // The address is signed and on another origin, so it needs no token and gets none.
      const stored = await httpFetch(new URL(reply.headers.location, reply.url || undefined), { signal })
      if (!stored.ok) await stored.body?.cancel()
      if (stored.status === 404 || stored.status === 410) return false
      if (!stored.ok) throw new Error(`its storage answered HTTP ${stored.status}`)
      body = stored.body
    }
    if (!(body instanceof ReadableStream)) return false
    await pipeline(body, fs.createWriteStream(file, { mode: 0o600 }), { signal })
    return true
  } catch (error) {
    if (isGone(error)) return false
    if (error instanceof GitHubError) throw error
    const cause = github.redact(describeNetworkFault(error))
    throw new GitHubError(`The log of job ${jobId} could not be downloaded: ${cause}. Try again.`)
  }
}
