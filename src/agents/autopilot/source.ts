import { z } from 'zod'
import { type Job, jobSchema, type Run, type RunFilter, runSchema } from '../../github/actions.ts'
import { userSchema } from '../../github/github.ts'
import type { Pull, PullState } from '../../github/pulls.ts'

const post = { body: z.string(), user: userSchema.nullish() }

const threadSchema = z.object({
  number: z.int(),
  title: z.string(),
  ...post,
  comments: z.array(z.object({ ...post, createdAt: z.string().optional() })),
})
const fullRunSchema = runSchema.extend({ jobs: z.array(jobSchema) })
/** A run that failed, and the issue that reports it. */
export const failureSchema = z.object({
  issueRepo: z.string(),
  issue: threadSchema,
  repo: z.string(),
  run: fullRunSchema,
})

export type Failure = z.infer<typeof failureSchema>
export type Thread = z.infer<typeof threadSchema>
export type FullRun = z.infer<typeof fullRunSchema>

/** All that an agent can learn about one repository. It hands out no connection, so a tool that has it cannot write. */
export interface Repository {
  /** owner/name */
  name: string
  issue(number: number): Promise<Thread>
  run(id: number): Promise<FullRun>
  /** The file that holds a job's log, or undefined where there is no log. */
  log(job: Job): Promise<string | undefined>
  /** The run's workflow file, at its commit. */
  workflow(run: Run): Promise<string | undefined>
  /** A frozen incident has no other runs and no pull requests, so there this and the next three throw. */
  runs(filter: RunFilter): Promise<Run[]>
  pulls(state: PullState, limit: number): Promise<Pull[]>
  pull(number: number): Promise<Pull>
  /** A pull request's diff, not redacted. */
  diff(number: number): Promise<string>
}

/** GitHub itself, or a frozen incident. */
export interface Source {
  /** By default, the one that holds the issues. It throws for a repository that may not be read. `stop` ends its reads. */
  repository(name?: string, stop?: AbortSignal): Repository
}

/**
 * The jobs to explain. A job that meets `timeout-minutes` ends as cancelled, but so do those that fail-fast stopped, so
 * these count only where none failed outright, or where they ended before any did: a job that gates on the others fails
 * after one of them times out. The first to end comes first, and those that never started last.
 */
export function failedJobs({ jobs }: FullRun): Job[] {
  const failed = jobs.filter(({ conclusion }) => conclusion === 'failure' || conclusion === 'timed_out')
  const cancelled = jobs
    .filter(({ conclusion }) => conclusion === 'cancelled')
    .sort(
      (a, b) =>
        Number(!a.steps.length) - Number(!b.steps.length) || (a.completed_at ?? '').localeCompare(b.completed_at ?? ''),
    )
  if (!failed.length) return cancelled
  const earlier = cancelled.filter(
    ({ steps, completed_at: ended }) =>
      steps.length && ended && failed.every(({ completed_at }) => ended < (completed_at ?? '')),
  )
  return [...earlier, ...failed]
}

/** What both the model and the report's readers must know about a run that did not simply fail. */
export function caveatsOf(run: FullRun): string[] {
  const wasCancelled = failedJobs(run).map(({ conclusion }) => conclusion === 'cancelled')
  const subject = wasCancelled.every(Boolean)
    ? 'No job failed outright: this is about a cancelled job.'
    : 'A job was cancelled before any failed.'
  return [
    ...(wasCancelled[0]
      ? [
          `${subject} A time limit cancels a job, but a person or a newer run may have stopped it, and then there may be nothing to mend.`,
        ]
      : []),
    ...(run.status === 'completed' ? [] : ['The run had not finished, so this covers only the jobs that had.']),
  ]
}

/** The repository that a name means, if it is among those listed. A bare name takes the owner of the first. */
export function allowedName(allowed: readonly string[], given?: string): string | undefined {
  const [home = ''] = allowed
  const wanted = !given ? home : given.includes('/') ? given : `${home.split('/')[0]}/${given}`
  const [, owner] = /^([\w.-]+)\/(?!\.\.?$)[\w.-]+$/.exec(wanted) ?? []
  if (!owner) return undefined
  const listed = (name: string): string | undefined => allowed.find((one) => one.toLowerCase() === name.toLowerCase())
  return listed(wanted) ?? (listed(`${owner}/*`) && wanted)
}
