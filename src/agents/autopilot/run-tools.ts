import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { type Job, type Run, workflowPathOf } from '../../github/actions.ts'
import { contentOf } from '../../recording/tracked-files.ts'
import { messageOf } from '../../system/errors.ts'
import { statOf } from '../../system/files/walk.ts'
import { defineTool, type Tool } from '../loop/tool.ts'
import type { FileAccess } from '../tools/file-access.ts'
import { idInput, limitInput, repoInput } from './github-tools.ts'
import type { FullRun, Repository, Source } from './source.ts'

const POLL_MS = 10_000

function stateOf({ status, conclusion }: Pick<Run, 'status' | 'conclusion'>): string {
  return conclusion ?? status ?? 'unknown'
}

function describeRun(run: Run): string {
  const branch = run.head_branch ? ` on ${run.head_branch}` : ''
  const commit = run.head_sha ? ` at ${run.head_sha.slice(0, 12)}` : ''
  const start = run.run_started_at ? `, started ${run.run_started_at}` : ''
  return `Run ${run.id} of ${run.name || run.path || 'a workflow'}, attempt ${run.run_attempt}: ${stateOf(run)} (${run.event ?? 'triggered'}${branch}${commit}${start})`
}

/** A path that ends in no name would list the runs of every workflow, as if they were this one's. */
function workflowName(given: string): string {
  const name =
    given
      .replace(/(\.ya?ml)@.*/, '$1')
      .split('/')
      .at(-1) ?? ''
  if (/^\.*$/.test(name)) throw new Error('Invalid arguments: workflow should be a file name, such as deploy.yml.')
  return name
}

function describeJob(job: Job): string {
  const steps = job.steps.filter((step) => !['success', 'skipped'].includes(stateOf(step)))
  const head = `Job ${job.id} "${job.name}": ${stateOf(job)}${job.completed_at ? ` at ${job.completed_at}` : ''}`
  return [head, ...steps.map((step) => `  Step "${step.name}": ${stateOf(step)}`)].join('\n')
}

function describeFully(run: FullRun): string {
  return [describeRun(run), ...run.jobs.map(describeJob)].join('\n')
}

/** A checkout may be of another commit or repository, so its copy stands in only where it is the same. */
async function describeWorkflow(repository: Repository, run: Run, access: FileAccess): Promise<string> {
  const name = workflowPathOf(run)
  const text = await repository.workflow(run)
  if (!name || text === undefined) return `The workflow file ${run.path ?? ''} is not to be had at this commit.`
  const copy = access.roots
    .map((root) => `${root}/${name}`)
    .find((file) => access.allows(file) && statOf(file)?.isFile() && contentOf(file) === text)
  if (copy) return `The workflow file is ${access.nameOf(copy)}. Use read_file.`
  const lines = text.trimEnd().split('\n')
  return `${name} at this commit:\n${lines.map((line, index) => `${index + 1}: ${line}`).join('\n')}`
}

/** The tools that show the state of workflow runs. */
export function runTools(source: Source, access: FileAccess): Tool[] {
  const oneRun = z.object({ run_id: idInput, repo: repoInput })
  return [
    defineTool(
      'get_workflow_run_status',
      "Shows a run's jobs, failed steps and workflow file.",
      oneRun,
      async (input, signal) => {
        const repository = source.repository(input.repo, signal)
        const run = await repository.run(input.run_id)
        return `${describeFully(run)}\n\n${await describeWorkflow(repository, run, access).catch(messageOf)}`
      },
    ),
    defineTool(
      'list_workflow_runs',
      'Lists the newest runs.',
      z.object({
        repo: repoInput,
        workflow: z.string().optional().describe('A file name, such as deploy.yml.'),
        branch: z.string().optional(),
        limit: limitInput,
      }),
      async ({ repo, workflow, branch, limit }, signal) => {
        const runs = await source.repository(repo, signal).runs({
          limit,
          branch: branch || undefined,
          workflow: workflow && workflowName(workflow),
        })
        return runs.map(describeRun).join('\n') || 'No runs.'
      },
    ),
    defineTool(
      'wait_for_workflow_run',
      'Waits until a run has finished.',
      oneRun.extend({ timeout_seconds: z.number().min(0).max(1800).default(300) }),
      async ({ run_id, repo, timeout_seconds }, signal) => {
        const deadline = performance.now() + timeout_seconds * 1000
        const repository = source.repository(repo, signal)
        for (;;) {
          const run = await repository.run(run_id)
          const left = deadline - performance.now()
          if (run.status === 'completed') return describeFully(run)
          if (left <= 0) return `It has not finished after ${timeout_seconds} s.\n${describeFully(run)}`
          await sleep(Math.min(POLL_MS, left), undefined, { signal })
        }
      },
    ),
  ]
}
