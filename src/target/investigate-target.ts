import path from 'node:path'
import { readIssueFile } from '../agents/investigate/issue-text.ts'
import { investigate, type PipelineRun } from '../agents/investigate/pipeline.ts'
import { checkoutSource, openWorkbench, requireSandbox } from '../agents/investigate/workbench/workbench.ts'
import { requireAgent } from '../agents/loop/run-agent.ts'
import type { Project } from '../config/project.ts'
import type { Settings } from '../config/settings.ts'
import { readSkills, skillHashes } from '../recording/skills.ts'
import { ReplayerError } from '../system/errors.ts'
import { isFolder } from '../system/files/walk.ts'
import type { Redact } from '../system/text/redact.ts'
import type { Transcript } from '../transcript/transcript.ts'
import type { Conversation, Target } from './target.ts'

/** The investigation pipeline on a case's inputs/issue.md. Its result is the answer, for `field:` checks to read. */
export async function investigateTarget(
  project: Project,
  { skills }: Pick<Settings, 'skills'>,
  redact: Redact,
): Promise<Target> {
  const { root, env, settings } = project
  const { model } = requireAgent(project)
  await requireSandbox(env)
  return {
    open({ folder }): Conversation {
      const repo = path.join(folder, 'inputs', 'repo')
      const copied = (): { source: { folder: string; commit?: string } } =>
        isFolder(repo) ? { source: { folder: repo } } : checkoutSource(project)
      const own = readSkills(root, skills)
      const thread = [readIssueFile(path.join(folder, 'inputs', 'issue.md'))]
      let latest: PipelineRun | undefined
      return {
        skills: skillHashes(root, own),
        async send(message, { round, signal, onCall }): Promise<Transcript> {
          if (round) thread.push(`## A maintainer wrote\n\n${message}`)
          latest = await investigate({
            project,
            skills: own,
            issue: thread.join('\n\n'),
            openBench: () => openWorkbench({ ...copied(), settings: settings.investigate, env, unsafe: false, signal }),
            redact,
            signal,
            onEvent: ({ type }) => type === 'call' && onCall(),
          })
          const { result, steps, skillsLoaded } = latest
          if (result.failed)
            throw new ReplayerError(`The ${result.failed.stage} stage failed. ${result.failed.message}`)
          return {
            showsCalls: true,
            model,
            skillsLoaded,
            rounds: [{ message, steps, answer: { text: JSON.stringify(result, null, 2) } }],
          }
        },
        partial: async () => latest && { result: latest.result, steps: latest.steps },
      }
    },
  }
}
