import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import type { Project } from '../../config/project.ts'
import { fitBody, inertMarkdown } from '../../github/body.ts'
import { postComment } from '../../github/comments.ts'
import { openGitHub } from '../../github/github.ts'
import { NO_TOKEN } from '../../github/token.ts'
import { messageOf } from '../../system/errors.ts'
import type { Redact } from '../../system/redact/redact.ts'
import type { Round } from '../../transcript/transcript.ts'
import { type AgentEvent, type AgentRun, requireAgent, runAgent } from '../loop/run-agent.ts'
import { defineTool, type Tool } from '../loop/tool.ts'
import { idInput, repoInput } from './github-tools.ts'
import { LiveSource } from './live-source.ts'
import { projectKit, systemPrompt } from './toolkit.ts'

interface Chat {
  say(
    history: readonly Round[],
    message: string,
    context: { signal: AbortSignal; onEvent?: (event: AgentEvent) => void },
  ): Promise<AgentRun<never>>
  /** Removes the logs that were downloaded. */
  close(): void
}

const sleepTool = defineTool(
  'sleep_seconds',
  'Pauses, between two looks at something that is changing.',
  z.object({ seconds: z.number().min(0).max(300) }),
  ({ seconds }, signal) => sleep(seconds * 1000, `Slept for ${seconds} s.`, { signal }),
)

function commentTool(live: () => LiveSource, redact: Redact): Tool {
  const input = z.object({ issue_number: idInput, body: z.string().trim().min(1), repo: repoInput })
  return defineTool(
    'comment_on_issue',
    'Posts a comment, when the user asks for one.',
    input,
    async (asked, signal) => {
      const github = live().github(asked.repo, signal)
      if (!live().isNamed(github))
        throw new Error('Comments go only to repositories that autopilot.repos names in full.')
      const body = fitBody(inertMarkdown(redact(asked.body)))
      return `Posted ${await postComment(github, asked.issue_number, body)}`
    },
  )
}

/** Autopilot as a chat agent, with the skills as they are on disk now. Without GitHub, the tools that need it say why. */
export async function openChat(project: Project, given: Redact, { publish }: { publish: boolean }): Promise<Chat> {
  const settings = requireAgent(project)
  let fault = NO_TOKEN
  const github = await openGitHub(project).catch((error: unknown) => {
    fault = messageOf(error)
  })
  const redact: Redact = github ? (text) => given(github.redact(text)) : given
  const source = github ? new LiveSource(github, project.settings.autopilot.repos) : undefined
  const live = (): LiveSource => {
    if (source) return source
    throw new Error(`GitHub cannot be read: ${fault}`)
  }
  const kit = projectKit(project, { repository: (name, stop) => live().repository(name, stop) }, redact)
  const tools = [...kit.tools, sleepTool, ...(publish ? [commentTool(live, redact)] : [])]
  const system = systemPrompt(kit, 'Answer the user in Markdown.')
  return {
    say: (history, message, context) =>
      runAgent({ name: 'autopilot', settings, env: project.env, redact, system, tools, history, message, ...context }),
    close: () => source?.close(),
  }
}
