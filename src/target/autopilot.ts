import path from 'node:path'
import { z } from 'zod'
import type { Signatures } from '../agents/loop/messages.ts'
import { section } from '../config/schema-parts.ts'
import { agentIdentity } from '../config/settings.ts'
import { skillHashes } from '../recording/skills.ts'
import { ReplayerError } from '../system/errors.ts'
import type { Round, Transcript } from '../transcript/transcript.ts'
import { sumUsage } from '../transcript/usage.ts'
import type { Conversation, Target, TargetType } from './target.ts'

/** Autopilot on the incident that a case's inputs/ freeze. It reaches the model, and nothing else. */
export const autopilot: TargetType = {
  schema: section({ type: z.literal('autopilot') }),
  identity: (_, { agent }) => agentIdentity(agent),
  takesSkills: true,
  async open(_, { project, skills, redact }): Promise<Target<Transcript>> {
    const { diagnose } = await import('../agents/autopilot/diagnosis.ts')
    const { openFrozen } = await import('../agents/autopilot/frozen-source.ts')
    const { readingKit } = await import('../agents/autopilot/toolkit.ts')
    const { requireAgent } = await import('../agents/loop/run-agent.ts')
    const { FileAccess } = await import('../agents/tools/file-access.ts')
    const settings = requireAgent(project)
    return {
      open({ folder }): Conversation<Transcript> {
        const { source, failure, files } = openFrozen(path.join(folder, 'inputs'))
        const kit = readingKit(skills, source, new FileAccess([files]), redact)
        let latest: Round | undefined
        const signatures: Signatures[] = []
        return {
          skills: skillHashes(skills),
          async send(message, { history, signal, onCall }): Promise<Transcript> {
            const run = await diagnose(kit, failure, {
              settings,
              env: project.env,
              history: history.map((round, number) => ({ ...round, signatures: signatures[number] })),
              message,
              signal,
              onEvent: ({ type }) => type === 'call' && onCall(),
            })
            latest = run.round
            signatures[history.length] = run.signatures
            if (run.failure) throw new ReplayerError(run.failure.message)
            return {
              showsCalls: true,
              model: settings.model,
              skillsLoaded: [...kit.skills.loaded],
              usage: sumUsage(run.usages),
              rounds: [run.round],
            }
          },
          partial: async () => latest,
        }
      },
    }
  },
}
