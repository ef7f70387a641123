import { isGone } from '../../github/actions.ts'
import { ReplayerError } from '../../system/errors.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { type Failure, failedJobs, type Source } from './source.ts'

/** An issue or a run, and its repository where that is given. */
interface Reference {
  repo?: string
  number: number
}

const HOST = String.raw`https?://[\w.:-]{1,200}/`
const NAME = String.raw`\w[\w.-]{0,99}`
const REPO = String.raw`${NAME}/[\w.-]{1,100}`
const GAP = String.raw`[ _\\-]{0,2}`
/** What lies between a label and its value in a form, a list, a table, JSON or YAML. */
const BETWEEN = String.raw`(?:[\s*_\x60"':：=|>[-]|</?\w{1,10}>|(?<=\x60{3})text\b){1,40}`

const ISSUE = new RegExp(String.raw`^(?:#?|(${REPO})#|${HOST}(${REPO})/issues/)([1-9]\d{0,14})(?:/?(?:[?#].*)?)$`)
const RUN_URL = String.raw`${HOST}(${REPO})/actions/runs/(\d{1,15})\b`
const RUN_FIELD = new RegExp(
  String.raw`failed${GAP}run(?:${GAP}(?:id|url))?${BETWEEN}(?:#?(\d{1,15})(?![\da-z]|-\d)|<?${RUN_URL})`,
  'gi',
)
const REPO_FIELD = new RegExp(
  String.raw`failed${GAP}repo(?:sitory)?${BETWEEN}(?:<?${HOST})?(?:(${REPO})|(?!failed${GAP}run)(${NAME})(?=[ \t]{0,20}(?:$|[*\x60"',;|<\]]|failed)))`,
  'im',
)

export function parseIssue(given: string): Reference {
  const [, short, long, number] = ISSUE.exec(given.trim()) ?? []
  if (number) return { repo: short ?? long, number: Number(number) }
  throw new ReplayerError(`"${oneLine(given, 100)}" is not an issue. Give its number or its URL.`)
}

function runIn(text: string): Reference | undefined {
  const urls = Array.from(text.matchAll(new RegExp(RUN_URL, 'g')), ([, repo, id]) => ({ repo, number: Number(id) }))
  const [field] = text.matchAll(RUN_FIELD)
  if (!field) return urls[0]
  const number = Number(field[1] ?? field[3])
  const [, full, bare] = REPO_FIELD.exec(text) ?? []
  const named = (full ?? bare)?.replace(/\.git$|\.$/, '')
  return { repo: field[2] ?? named ?? urls.find((url) => url.number === number)?.repo, number }
}

/** The run that an issue's text names. A hidden comment counts last, since a template keeps its examples there. */
export function parseRun(text: string): Reference | undefined {
  const [first = '', ...rest] = text.split('<!--')
  const visible = [first, ...rest.map((part) => part.slice(part.indexOf('-->') + 3))].join('')
  return runIn(visible) ?? runIn(text)
}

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
  if (run.conclusion === 'success')
    throw refuse(`succeeded on attempt ${run.run_attempt}, so there is nothing to diagnose.`)
  for (const job of jobs) if (await source.repository(repo).log(job)) return
  if (run.status !== 'completed')
    throw refuse(`is still running (${run.status}), and no job that failed has a log yet. Try again when one has.`)
  if (
    run.conclusion === 'cancelled' &&
    jobs.every(({ conclusion, steps }) => conclusion === 'cancelled' && !steps.length)
  )
    throw refuse("was cancelled before any job wrote a log. The run's page says who or what cancelled it.")
  if (!jobs.length)
    throw refuse(
      `ended as ${run.conclusion} with no failed job, so it has no log. The run's page says why, such as an invalid workflow file.`,
    )
  throw refuse(
    'has no logs any more: they have expired or were deleted. Run the workflow again, and diagnose that run.',
  )
}
