import { type AgentRun, type AgentTask, runAgent } from '../loop/run-agent.ts'
import { type Diagnosis, diagnosisSchema, type Verified, verify } from './diagnosis.ts'
import type { Failure } from './source.ts'
import { systemPrompt, type Toolkit } from './toolkit.ts'

type Request = Pick<AgentTask<never>, 'settings' | 'env' | 'history' | 'message' | 'signal' | 'onEvent'>

/** One round of autopilot on a failure. It ends in a diagnosis that code has checked, or in none. */
export async function diagnose(kit: Toolkit, failure: Failure, request: Request): Promise<AgentRun<Verified>> {
  const { issue, issueRepo, run, repo } = failure
  const task = `Issue ${issue.number} of ${issueRepo} reports that run ${run.id} of ${repo} failed. End by calling final_result.`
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
