import { isGone } from '../../github/actions.ts'
import { ReplayerError } from '../../system/errors.ts'
import { parseRun, type Reference } from './fields.ts'
import { type Failure, failedJobs, type Source } from './source.ts'

/** Reads an issue, and the run that it names. */
export async function findFailure(source: Source, wanted: Reference): Promise<Failure> {
  const home = source.repository(wanted.repo)
  const issue = await home.issue(wanted.number)
  const named = parseRun(issue.body) ?? parseRun(issue.title)
  if (!named)
    throw new ReplayerError(
      `Issue ${issue.number} names no run. Add "failed_run_id: NUMBER" and "failed_repo: OWNER/NAME" to it, or the run's URL.`,
    )
  const { repo = home.name } = named
  const repository = source.repository(repo.includes('/') ? repo : `${home.name.split('/')[0]}/${repo}`)
  const run = await repository.run(named.number).catch((error: unknown) => {
    if (!isGone(error)) throw error
    const remedy = named.repo
      ? 'Check failed_run_id and failed_repo, and that the token may read Actions there.'
      : 'The issue has no failed_repo: add "failed_repo: OWNER/NAME" to it.'
    throw new ReplayerError(`There is no run ${named.number} in ${repository.name}. ${remedy}`)
  })
  return { issueRepo: home.name, issue, repo: repository.name, run }
}

/** Refuses a run that has no failure to explain, or no log to explain it by. */
export async function requireDiagnosable(source: Source, { repo, run }: Failure): Promise<void> {
  const refuse = (why: string): ReplayerError => new ReplayerError(`Run ${run.id} of ${repo} ${why}`)
  const jobs = failedJobs(run)
  if (run.status !== 'completed') throw refuse(`is still running (${run.status}). Try again when it has finished.`)
  if (run.conclusion === 'success')
    throw refuse(`succeeded on attempt ${run.run_attempt}, so there is nothing to diagnose.`)
  if (run.conclusion === 'cancelled' && jobs.every(({ conclusion }) => conclusion === 'cancelled'))
    throw refuse(
      "was cancelled before any job failed. The run's page says whether a person, a newer run or a time limit did that.",
    )
  if (!jobs.length)
    throw refuse(
      `ended as ${run.conclusion} with no failed job, so it has no log. The run's page says why, such as an invalid workflow file.`,
    )
  for (const job of jobs) if (await source.repository(repo).log(job)) return
  throw refuse(
    'has no logs any more: they have expired or were deleted. Run the workflow again, and diagnose that run.',
  )
}
