import { z } from 'zod'
import { workflowPathOf } from '../../github/actions.ts'
import { statOf } from '../../system/files/walk.ts'
import { git } from '../../system/process/git.ts'
import { oneLine } from '../../system/text/shorten.ts'
import type { LogLine } from '../logs/clean.ts'
import { findInLog } from '../logs/log-file.ts'
import { type AgentRun, type AgentTask, runAgent } from '../loop/run-agent.ts'
import { textAt } from '../tools/read-tools.ts'
import { caveatsOf, type Failure } from './source.ts'
import { systemPrompt, type Toolkit } from './toolkit.ts'

const prose = z.string().trim().min(1)
const SHORTEST_QUOTE = 8

const fixSchema = z.object({ file: prose, start_line: z.int().min(1), end_line: z.int().min(1), change: prose })

const diagnosisSchema = z.object({
  category: z.enum(['transient', 'config-error', 'downstream-delivery-failure', 'code-bug', 'unknown']),
  summary: prose.describe('The cause, in one sentence.'),
  root_cause: prose,
  evidence: z.array(z.object({ quote: prose.describe('One log line, copied exactly.') })).max(20),
  suggested_fix: fixSchema.nullish().describe('Required for a code bug.'),
  next_steps: z.union([z.array(prose), prose]),
})

export type Diagnosis = z.infer<typeof diagnosisSchema>
export type Evidence = LogLine & { job: string }

/** A diagnosis, with what code has established about it. */
export interface Verified extends Diagnosis {
  lines: Evidence[]
  /** Whether the fix's file and lines were found. */
  isFixLocated: boolean
}

async function locateQuote({ opened, redact }: Toolkit, quote: string): Promise<Evidence> {
  // The log tool numbers its lines, and a model may copy the number too.
  const spellings = [...new Set([quote, quote.replace(/^\d+: /, '')])]
  for (const spelling of spellings.filter(({ length }) => length >= SHORTEST_QUOTE)) {
    for (const [file, job] of opened) {
      const line = await findInLog(file, spelling, redact)
      if (line) return { ...line, job }
    }
  }
  const why = quote.length < SHORTEST_QUOTE ? 'is too short to prove anything' : 'is not in the logs'
  throw new Error(`The quote "${oneLine(quote, 120)}" ${why}. Copy a whole line from get_workflow_run_logs.`)
}

/** Whether a checkout is of this repository. */
function isCheckoutOf(root: string, repo: string): boolean {
  const top = git(root, ['rev-parse', '--show-prefix'])
  if (!top.ok || top.stdout.trim()) return false
  const remotes = git(root, ['remote', '--verbose']).stdout.toLowerCase().replaceAll(':', '/')
  return [' ', '.git '].some((end) => remotes.includes(`/${repo.toLowerCase()}${end}`))
}

async function textOfFile(
  { access, source }: Toolkit,
  { repo, run }: Failure,
  name: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const atCommit = name === workflowPathOf(run) ? await source.repository(repo, signal).workflow(run) : undefined
  if (atCommit !== undefined) return atCommit
  const own = access.roots.filter((root) => isCheckoutOf(root, repo))
  const found = [...own.map((root) => `${root}/${name}`), access.locate(name)].find(
    (file) => access.allows(file) && statOf(file),
  )
  if (found) return textAt(found, name)
  if (own.length) throw new Error(`suggested_fix names ${name}, which does not exist. Use glob to find the file.`)
  return undefined
}

/** Checks a diagnosis against the logs and the files. What it throws is written for the model. */
async function verify(kit: Toolkit, failure: Failure, diagnosis: Diagnosis, signal: AbortSignal): Promise<Verified> {
  const { category, evidence, suggested_fix: fix } = diagnosis
  if (!evidence.length && category !== 'unknown')
    throw new Error('Quote at least one log line as evidence, or choose the category "unknown".')
  if (!fix && category === 'code-bug') throw new Error('A code bug needs a suggested_fix, with its file and lines.')
  if (!kit.opened.size) throw new Error(`Read the logs of run ${failure.run.id} with get_workflow_run_logs first.`)
  const lines = new Map<string, Evidence>()
  for (const quote of evidence.flatMap((given) => given.quote.split('\n')).filter((line) => line.trim())) {
    const line = await locateQuote(kit, quote.trim())
    lines.set(`${line.job}:${line.number}`, line)
  }
  if (fix && fix.end_line < fix.start_line) throw new Error('suggested_fix ends before it starts.')
  const count = fix && (await textOfFile(kit, failure, fix.file, signal))?.replace(/\n$/, '').split('\n').length
  if (count && fix.end_line > count)
    throw new Error(`suggested_fix names line ${fix.end_line}, but ${fix.file} has ${count} lines.`)
  return { ...diagnosis, lines: [...lines.values()], isFixLocated: Boolean(count) }
}

type Request = Pick<AgentTask<never>, 'settings' | 'env' | 'history' | 'message' | 'signal' | 'onEvent'>

/** One round of autopilot on a failure. It ends in a diagnosis that code has checked, or in none. */
export async function diagnose(kit: Toolkit, failure: Failure, request: Request): Promise<AgentRun<Verified>> {
  const { issue, issueRepo, run, repo } = failure
  const task = [
    `Issue ${issue.number} of ${issueRepo} reports that run ${run.id} of ${repo} failed.`,
    ...caveatsOf(run),
    'End by calling final_result.',
  ].join(' ')
  let result: Verified | undefined
  const outcome = await runAgent<Diagnosis>({
    ...request,
    name: 'autopilot',
    redact: kit.redact,
    system: systemPrompt(kit, task),
    tools: kit.tools,
    closing: {
      description: 'Gives the diagnosis, and ends the work.',
      schema: diagnosisSchema,
      async check(diagnosis, signal): Promise<Diagnosis> {
        result = await verify(kit, failure, diagnosis, signal)
        return diagnosis
      },
    },
  })
  return { ...outcome, result: outcome.result && result }
}
