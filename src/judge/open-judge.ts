import path from 'node:path'
import { redactorOf } from '../config/credentials.ts'
import type { Project } from '../config/project.ts'
import type { JudgeSettings } from '../config/settings.ts'
import { digest } from '../system/files/hash.ts'
import { plural } from '../system/text/shorten.ts'
import { answerText } from '../transcript/transcript.ts'
import type { Judge, Usage } from './judge.ts'

/** Names a judge in recorded verdicts. Addresses and keys are left out: they differ between machines. */
export function judgeId(settings: JudgeSettings): string {
  switch (settings.type) {
    case 'builtin':
      return 'builtin'
    case 'command':
      return `command ${path.basename(settings.command[0] ?? '')} ${digest(JSON.stringify(settings.command.slice(1))).slice(0, 8)}`
    case 'local':
      return `local ${settings.model}${settings.threshold ? ` at ${settings.threshold}` : ''}`
    default:
      return `${settings.type} ${settings.model}`
  }
}

export async function openJudge(project: Project, usage: Usage): Promise<Judge> {
  const { judge: settings } = project.settings
  if (settings.type === 'builtin') {
    const { judgePlainly } = await import('./builtin/judge-plainly.ts')
    return async (items, { rounds }) => {
      const answers = rounds.map(answerText)
      return items.map((item) => judgePlainly(item, answers))
    }
  }
  const context = { root: project.root, env: project.env, redact: redactorOf(project), usage }
  if (settings.type === 'local') return (await import('./local/local-judge.ts')).localJudge(settings, context)
  return settings.type === 'model'
    ? (await import('./prompted/model-judge.ts')).modelJudge(settings, context)
    : (await import('./prompted/command-judge.ts')).commandJudge(settings, context)
}

export function noUsage(): Usage {
  return { calls: 0, inputTokens: 0, outputTokens: 0 }
}

export function describeUsage({ calls, inputTokens, outputTokens }: Usage): string {
  const tokens = inputTokens + outputTokens ? `, ${inputTokens} tokens in and ${outputTokens} out` : ''
  return `${plural(calls, 'call')}${tokens}`
}
