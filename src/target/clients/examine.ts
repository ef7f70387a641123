import { findClient } from '../../client/client.ts'
import { redactorOf } from '../../config/credentials.ts'
import type { Project } from '../../config/project.ts'
import { readSkills } from '../../recording/skills.ts'
import { realTools } from '../../sandbox/toolset.ts'
import { openTrialSandbox } from '../../sandbox/trial-sandbox.ts'
import { withDeadline } from '../../system/deadline.ts'
import { type Observation, ok, problem } from '../../system/observation.ts'
import { breaksOff } from '../../transcript/transcript.ts'
import type { ClientDescription, ClientSettings } from './client-target.ts'
import { openClient } from './conversation.ts'

const MOST_SECONDS = 120

/** One tiny run, made just as a trial is, so that it shows the sign-in, the programs and the servers to work. */
export async function* examineClient(
  description: ClientDescription,
  own: ClientSettings,
  project: Project,
): AsyncIterable<Observation> {
  const { client } = description
  const { root, settings, env } = project
  yield ok(`${client.title} ${(await findClient(client, env)).version} is installed.`)
  const skills = readSkills(root, settings.skills)
  const agent = await openClient(description, own, { project, skills, redact: redactorOf(project) })
  const tools = realTools(settings.tools, env)
  const sandbox = await openTrialSandbox({ files: own.files, env: own.env, linksModules: true, project, skills, tools })
  try {
    const reply = await withDeadline(
      Math.min(settings.timeout, MOST_SECONDS),
      new AbortController().signal,
      async (signal) => {
        const conversation = await agent.open({ case: 'doctor', trial: 1, folder: root, signal }, sandbox)
        return conversation.send('Use no tool. Reply with the one word: ready', {
          round: 0,
          history: [],
          signal,
          onCall() {},
        })
      },
    )
    const servers = Object.keys(tools.mcp).join(', ')
    yield breaksOff(reply)
      ? problem(`${client.title} ran, and gave no answer to a test message.`)
      : ok(`${client.title} answered a test message${servers && `, and these MCP servers started: ${servers}`}.`)
  } finally {
    await sandbox.close()
  }
}
