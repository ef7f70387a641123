import path from 'node:path'
import { z } from 'zod'
import type { PipelineRun } from '../agents/investigate/pipeline.ts'
import { section } from '../config/schema-parts.ts'
import { agentIdentity } from '../config/settings.ts'
import { skillHashes } from '../recording/skills.ts'
import { ReplayerError } from '../system/errors.ts'
import { isFolder } from '../system/files/walk.ts'
import type { Transcript } from '../transcript/transcript.ts'
import type { Conversation, Target, TargetContext, TargetType } from './target.ts'

async function open(_: unknown, { project, skills, redact }: TargetContext): Promise<Target<Transcript>> {
  const { readIssueFile } = await import('../agents/investigate/issue-text.ts')
  const { investigate } = await import('../agents/investigate/pipeline.ts')
  const { requireAgent } = await import('../agents/loop/run-agent.ts')
  const { checkoutSource, openWorkbench, requireSandbox } = await import('../agents/investigate/workbench/workbench.ts')
  const { env, settings } = project
  const { model } = requireAgent(project)
  await requireSandbox(env)
  return {
    open({ folder }): Conversation<Transcript> {
      const repo = path.join(folder, 'inputs', 'repo')
      // It gets no GitHub tools, which would show how the issue ended.
      const copied = (): { source: { folder: string; commit?: string } } =>
        isFolder(repo) ? { source: { folder: repo } } : checkoutSource(project)
      const thread = [readIssueFile(path.join(folder, 'inputs', 'issue.md'))]
      let latest: PipelineRun | undefined
      return {
        skills: skillHashes(skills),
        async send(message, { round, signal, onCall }): Promise<Transcript> {
          if (round) thread.push(`## A maintainer wrote\n\n${message}`)
          latest = await investigate({
            project,
            skills,
            issue: thread.join('\n\n'),
            openBench: () => openWorkbench({ ...copied(), settings: settings.investigate, env, unsafe: false, signal }),
            redact,
            signal,
            onEvent: ({ type }) => type === 'call' && onCall(),
          })
          const { result, steps, skillsLoaded, usage } = latest
          if (result.failed)
            throw new ReplayerError(`The ${result.failed.stage} stage failed. ${result.failed.message}`)
          return {
            showsCalls: true,
            model,
            skillsLoaded,
            usage,
            rounds: [{ message, steps, answer: { text: JSON.stringify(result, null, 2) } }],
          }
        },
        partial: async () => latest && { result: latest.result, steps: latest.steps },
      }
    },
  }
}

/** The investigation pipeline on a case's inputs/issue.md. Its result is the answer, for `field:` checks to read. */
export const investigation: TargetType = {
  schema: section({ type: z.literal('investigate') }),
  identity: (_, { agent, investigate }) => ({ ...agentIdentity(agent), fixModel: investigate.fixModel ?? null }),
  takesSkills: true,
  open,
}
