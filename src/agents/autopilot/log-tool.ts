import { z } from 'zod'
import type { Job } from '../../github/actions.ts'
import type { Redact } from '../../text/redact.ts'
import { clip } from '../../text/shorten.ts'
import { excerptLog, type LogLine, pageLog, searchLog } from '../logs/log-file.ts'
import { defineTool, type Tool } from '../loop/tool.ts'
import { idInput, repoInput } from './github-tools.ts'
import { type FullRun, failedJobs, type Source } from './source.ts'

/** The logs that the agent has opened, by file, each with the name that a report gives it. */
export type OpenedLogs = Map<string, string>

const MOST_JOBS = 4
const MOST_LINES = 120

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

async function read(file: string, asked: z.infer<typeof input>, most: number, redact: Redact): Promise<string> {
  if (asked.search) {
    const found = await searchLog(file, new RegExp(asked.search, 'i'), { context: 2, most }, redact)
    return numbered(found) || 'No line matches.'
  }
  if (asked.from) return numbered(await pageLog(file, asked.from, most, redact)) || 'The log ends before that line.'
  const { lines, total } = await excerptLog(file, most, redact)
  return `${numbered(lines)}\n(${lines.length} of ${total} lines)`
}

export function logTool(source: Source, redact: Redact, opened: OpenedLogs): Tool {
  const description = "Gives the log lines that best explain a run's failure, or searches or pages through its logs."
  return defineTool('get_workflow_run_logs', description, input, async (asked, signal) => {
    const repository = source.repository(asked.repo)
    const run = await repository.run(asked.run_id)
    const jobs = jobsFor(run, asked.job)
    const shown = jobs.slice(0, MOST_JOBS)
    const most = asked.count ?? Math.max(50, Math.floor(MOST_LINES / shown.length))
    const parts: string[] = []
    for (const job of shown) {
      const file = await repository.log(job, signal)
      if (file && !opened.has(file)) opened.set(file, `${job.name} (${repository.name}, run ${run.id})`)
      const missing =
        job.status === 'completed' ? 'Its log has expired, or was not kept.' : 'It has no log until it ends.'
      parts.push(`Job "${job.name}":\n${file ? await read(file, asked, most, redact) : missing}`)
    }
    const rest = jobs.slice(MOST_JOBS).map(({ name }) => name)
    return [...parts, ...(rest.length ? [`These failed too; ask with "job": ${rest.join(', ')}`] : [])].join('\n\n')
  })
}
