import path from 'node:path'
import { diagnose } from '../agents/autopilot/diagnosis.ts'
import { openFrozen } from '../agents/autopilot/frozen-source.ts'
import { readingKit } from '../agents/autopilot/toolkit.ts'
import { requireAgent } from '../agents/loop/run-agent.ts'
import { FileAccess } from '../agents/tools/file-access.ts'
import type { Project } from '../config/project.ts'
import type { Settings } from '../config/settings.ts'
import { readSkills, skillHashes } from '../recording/skills.ts'
import { ReplayerError } from '../system/errors.ts'
import type { Redact } from '../system/text/redact.ts'
import type { Round, Transcript } from '../transcript/transcript.ts'
import type { Conversation, Target } from './target.ts'

/** Autopilot on the incident that a case's inputs/ freeze. It reaches the model, and nothing else. */
export function autopilotTarget(project: Project, { skills }: Pick<Settings, 'skills'>, redact: Redact): Target {
  const { root, env } = project
  const settings = requireAgent(project)
  return {
    open({ folder }): Conversation {
      const { source, failure, files } = openFrozen(path.join(folder, 'inputs'))
      const own = readSkills(root, skills)
      const kit = readingKit(root, own, source, new FileAccess([files]), redact)
      const history: Round[] = []
      let latest: Round | undefined
      return {
        skills: skillHashes(root, own),
        async send(message, { signal, onCall }): Promise<Transcript> {
          const run = await diagnose(kit, failure, {
            settings,
            env,
            history,
            message,
            signal,
            onEvent: ({ type }) => type === 'call' && onCall(),
          })
          latest = run.round
          if (run.failure) throw new ReplayerError(run.failure.message)
          history.push(run.round)
          return { showsCalls: true, model: settings.model, skillsLoaded: [...kit.skills.loaded], rounds: [run.round] }
        },
        partial: async () => latest,
      }
    },
  }
}
