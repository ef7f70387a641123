import { type Case, caseIds, caseOf, chooseCases, promptOf } from '../config/cases.ts'
import type { Project } from '../config/project.ts'
import { Dialogue } from '../run/dialogue.ts'
import { verifySkills } from '../run/reported-skills.ts'
import type { Session } from '../run/session.ts'
import { withDeadline } from '../system/deadline.ts'
import { ReplayerError } from '../system/errors.ts'
import { connect } from '../target/investibook/connect.ts'
import { existingConversation } from '../target/investibook/investibook-target.ts'
import type { WorkspaceApi } from '../target/investibook/workspace-api.ts'
import { printCheck } from './check.ts'
import { clearWorkspace } from './clear-workspace.ts'
import { readWorkspace } from './conversation-source.ts'
import { printEvaluation } from './evaluation.ts'
import { type ExitCode, tell } from './output.ts'
import { openSession } from './session.ts'

interface Options {
  evalOnly?: boolean
  check?: boolean
  followup?: string
  create?: string
  case?: string
  profile?: string
  yes?: boolean
}

function caseFor(project: Project, workspace: string, options: Options): Case | undefined {
  const listed = options.create ?? [...project.entries.values()].find((entry) => entry.workspace === workspace)?.id
  const id = options.case
    ? chooseCases(project.root, [options.case])[0]
    : caseIds(project.root).find((known) => known === listed)
  return id === undefined ? undefined : caseOf(project, id)
}

async function send(
  session: Session,
  api: WorkspaceApi,
  workspace: string,
  earlierRounds: number,
  message: string,
): Promise<void> {
  const activity = session.progress.begin(workspace)
  const dialogue = new Dialogue(session, existingConversation(api, workspace, earlierRounds), activity)
  await session.diagnose(() => dialogue.say(message)).finally(() => session.progress.end(activity, 'ended'))
}

/** Returns the workspace's ID, which the backend chooses, and whether its skills are known to be the checkout's. */
function create(
  session: Session,
  api: WorkspaceApi,
  name: string,
  ticket: string,
  testCase?: Case,
): Promise<[string, boolean]> {
  const { project, checkout } = session
  return withDeadline(project.settings.timeout, session.signal, async (signal) => {
    const { id, skills } = await api.create(name, signal)
    tell(`Created workspace ${id}`)
    const verified = verifySkills(project.root, checkout.skillsOf(testCase ?? project), skills)
    await api.addSource(id, ticket, signal)
    await api.prepare(id, signal)
    return [id, verified]
  })
}

export async function run(given: string, options: Options): Promise<ExitCode> {
  if (options.followup?.trim() === '') throw new ReplayerError('--followup needs a message.')
  const session = openSession('live')
  const { project } = session
  const testCase = caseFor(project, given, options)
  const api = connect(project, { profile: options.profile, target: (testCase ?? project).settings.target })
  const [workspace, verified] = options.create
    ? await create(session, api, given, options.create, testCase)
    : [given, false]
  if (options.create)
    await send(session, api, workspace, 0, testCase ? promptOf(testCase) : `Diagnose ${options.create}`)
  else if (options.followup) {
    const { transcript } = await api.read(workspace, session.signal)
    await send(session, api, workspace, transcript.rounds.length, options.followup)
  } else if (!options.check && !options.evalOnly) {
    const message =
      (await api.read(workspace, session.signal)).transcript.rounds[0]?.message || (testCase && promptOf(testCase))
    if (!message)
      throw new ReplayerError(`${workspace} has no message to send again. Name a case with --case, or use --followup.`)
    await clearWorkspace(session, api, workspace, options.yes)
    await send(session, api, workspace, 0, message)
  }
  const { transcript } = await readWorkspace(session, api, workspace)
  if (options.check || options.followup) return printCheck(session, workspace, transcript)
  return printEvaluation(session, { workspace, transcript, testCase, verified })
}
