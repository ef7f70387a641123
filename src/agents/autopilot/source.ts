import { z } from 'zod'
import { type Job, jobSchema, type Run, runSchema } from '../../github/actions.ts'
import type { GitHub } from '../../github/github.ts'
import { userSchema } from '../../github/github.ts'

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

/** All that autopilot can learn about one repository. */
export interface Repository {
  /** owner/name */
  name: string
  issue(number: number): Promise<Thread>
  run(id: number): Promise<FullRun>
  /** The file that holds a job's log, or undefined where there is no log. */
  log(job: Job): Promise<string | undefined>
  /** The run's workflow file, at its commit. */
  workflow(run: Run): Promise<string | undefined>
  /** For reading other runs and pull requests. A frozen incident has none, and throws. */
  live(): GitHub
}

/** GitHub itself, or a frozen incident. */
export interface Source {
  /** By default, the one that holds the issues. It throws for a repository that may not be read. `stop` ends its reads. */
  repository(name?: string, stop?: AbortSignal): Repository
}

/** Jobs that were cancelled count only where none failed outright: a matrix cancels the rest, and so does a timeout. */
export function failedJobs({ jobs }: FullRun): Job[] {
  const failed = jobs.filter(({ conclusion }) => conclusion === 'failure' || conclusion === 'timed_out')
  return failed.length ? failed : jobs.filter(({ conclusion }) => conclusion === 'cancelled')
}

/** The allowed repository that a name means. A bare name takes the owner of the first. */
export function allowedName(allowed: readonly string[], given?: string): string | undefined {
  const [home = ''] = allowed
  const wanted = !given ? home : given.includes('/') ? given : `${home.split('/')[0]}/${given}`
  return allowed.find((name) => name.toLowerCase() === wanted.toLowerCase())
}
