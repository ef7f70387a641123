import { z } from 'zod'
import type { Job } from '../../github/actions.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { clip } from '../../system/text/shorten.ts'
import type { LogLine } from '../logs/clean.ts'
import { excerptLog, pageLog, searchLog } from '../logs/log-file.ts'
import { RESULT_ROOM } from '../loop/run-agent.ts'
import { defineTool, type Tool } from '../loop/tool.ts'
import { idInput, repoInput } from './github-tools.ts'
import { type FullRun, failedJobs, type Source } from './source.ts'

/** The logs that the agent has opened, by file, each with the name that a report gives it. */
export type OpenedLogs = Map<string, string>

const MOST_JOBS = 4
const MOST_LINES = 120
const CONTEXT = 2
/** A search holds the matches that it passes on the way to `from`. */
const MOST_SKIPPED = 10_000

/** What one job may take of a result: lines or matches, and characters. */
interface Share {
  most: number
  room: number
}

const input = z.object({
  run_id: idInput,
  repo: repoInput,
  job: z.union([z.string(), z.int()]).optional().describe("A job's name or ID. By default, the jobs that failed."),
  search: z.string().optional().describe('A regular expression to look for.'),
  from: z.int().min(1).optional().describe('Read on from this line.'),
  count: z.int().min(1).max(500).optional().describe('How many lines.'),
})

function jobsFor(run: FullRun, wanted?: string | number): Job[] {
  const jobs = wanted ? run.jobs.filter(({ id, name }) => [`${id}`, name].includes(`${wanted}`)) : failedJobs(run)
  if (jobs.length) return jobs
  const names = run.jobs.map(({ name }) => name).join(', ') || 'none'
  throw new Error(`${wanted ? 'There is no such job' : 'No job failed, so name one'}. The run's jobs: ${names}.`)
}

function numbered(lines: readonly LogLine[]): string {
  return lines.map(({ number, text }) => `${number}: ${clip(text, 1000)}`).join('\n')
}

/** The first lines that fit, so that reading on from the last of them misses none. */
function fitting(lines: readonly LogLine[], room: number): LogLine[] {
  let used = 0
  return lines.filter((line) => {
    used += numbered([line]).length + 1
    return used <= room
  })
}

/** Up to `most` matches from a line on, and where the next one is. */
async function search(
  file: string,
  pattern: RegExp,
  from: number,
  { most, room }: Share,
  redact: Redact,
): Promise<string> {
  const sought = Math.min(from - 1, MOST_SKIPPED) + most + 1
  const matches = await searchLog(file, pattern, { context: 0, most: sought }, redact)
  const wanted = matches.filter(({ number }) => number >= from)
  const [first] = wanted
  const next = wanted[most]
  if (!next && matches.length === sought)
    throw new Error(`Over ${MOST_SKIPPED} lines match before line ${from}. Narrow the search.`)
  if (!first) return from > 1 ? `No line matches from line ${from} on.` : 'No line matches.'
  const skipped = matches.length - wanted.length
  const found = await searchLog(file, pattern, { context: CONTEXT, most: skipped + most }, redact)
  const lines = found.filter(({ number }) => number >= Math.max(from, first.number - CONTEXT))
  const shown = fitting(lines, room)
  const last = shown.at(-1)?.number ?? 0
  const unseen = shown.length < lines.length ? wanted.find(({ number }) => number > last) : next
  return `${numbered(shown)}${unseen ? `\n(More lines match. Search again with "from": ${unseen.number}.)` : ''}`
}

async function page(file: string, from: number, { most, room }: Share, redact: Redact): Promise<string> {
  const lines = await pageLog(file, from, most + 1, redact)
  if (!lines.length) return 'The log ends before that line.'
  const shown = fitting(lines.slice(0, most), room)
  const next = lines[shown.length]
  return `${numbered(shown)}\n(${next ? `Read on with "from": ${next.number}.` : 'The log ends here.'})`
}

async function read(file: string, asked: z.infer<typeof input>, share: Share, redact: Redact): Promise<string> {
  if (asked.search) return search(file, new RegExp(asked.search, 'i'), asked.from ?? 1, share, redact)
  if (asked.from) return page(file, asked.from, share, redact)
  const { lines, total } = await excerptLog(file, share.most, redact)
  return `${numbered(lines)}\n(${lines.length} of ${total} lines)`
}

export function logTool(source: Source, redact: Redact, opened: OpenedLogs): Tool {
  const description = "Gives the log lines that best explain a run's failure, or searches or pages through its logs."
  return defineTool('get_workflow_run_logs', description, input, async (asked, signal) => {
    const repository = source.repository(asked.repo, signal)
    const run = await repository.run(asked.run_id)
    const jobs = jobsFor(run, asked.job)
    const shown = jobs.slice(0, MOST_JOBS)
    const most = asked.count ?? Math.max(50, Math.floor(MOST_LINES / shown.length))
    const room = RESULT_ROOM / shown.length
    const parts: string[] = []
    for (const job of shown) {
      const file = await repository.log(job)
      if (file && !opened.has(file)) opened.set(file, `${job.name} (${repository.name}, run ${run.id})`)
      const missing =
        job.status === 'completed' ? 'Its log has expired, or was not kept.' : 'It has no log until it ends.'
      const unfinished = file && job.status !== 'completed' ? ' (still running, so its log is not whole)' : ''
      parts.push(`Job "${job.name}"${unfinished}:\n${file ? await read(file, asked, { most, room }, redact) : missing}`)
    }
    const rest = jobs.slice(MOST_JOBS).map(({ name }) => name)
    return [...parts, ...(rest.length ? [`These failed too; ask with "job": ${rest.join(', ')}`] : [])].join('\n\n')
  })
}
