import { type Case, caseIds, caseOf, chooseCases, promptOf } from '../config/cases.ts'
import type { Project } from '../config/project.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { gradeCase } from '../grade/grade-case.ts'
import type { Trial } from '../recording/trial-file.ts'
import { describeEvaluation } from '../report/evaluation.ts'
import { readRubric } from '../rubric/rubric.ts'
import { sendMessage } from '../run/dialogue.ts'
import type { Session } from '../run/session.ts'
import { withDeadline } from '../system/deadline.ts'
import { ReplayerError } from '../system/errors.ts'
import { connect } from '../target/investibook/connect.ts'
import { existingConversation, newWorkspace } from '../target/investibook/conversation.ts'
import { clearWorkspace, readWorkspace } from '../target/investibook/workspace.ts'
import { verifySkills } from '../target/reported-skills.ts'
import { assess } from '../triage/assess.ts'
import { auditOf } from '../triage/audit.ts'
import { printAudit } from './check.ts'
import { openSession } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'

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

/** The rubric decides the exit code; with none, the audit does. */
async function evaluate(session: Session, workspace: string, trial: Trial, testCase?: Case): Promise<ExitCode> {
  const { project } = session
  const trials = [trial]
  const audit = auditOf(workspace, trial.transcript, project.settings)
  const graded =
    testCase &&
    (await gradeCase(
      { testCase, rubric: readRubric(testCase), trials },
      new CaseVerdicts(testCase, session.judge).grade,
    ))
  say(describeEvaluation(audit, graded, assess(testCase ?? project, trials, graded?.items)))
  return (graded ? graded.items.every(({ green }) => green) : audit.all_passed) ? 0 : 1
}

export async function run(given: string, options: Options): Promise<ExitCode> {
  const { create: ticket, followup, yes } = options
  if (followup?.trim() === '') throw new ReplayerError('--followup needs a message.')
  const session = openSession('live')
  const { project, checkout, signal } = session
  const testCase = caseFor(project, given, options)
  const api = connect(project, { profile: options.profile, target: (testCase ?? project).settings.target })
  let [workspace, skillsVerified] = [given, false]
  const send = (message: string, earlierRounds = 0): Promise<void> =>
    sendMessage(session, workspace, existingConversation(api, workspace, earlierRounds), message)
  if (ticket) {
    await withDeadline(project.settings.timeout, signal, (deadline) =>
      newWorkspace(api, given, ticket, deadline, ({ id, skills }) => {
        tell(`Created workspace ${id}`)
        workspace = id
        skillsVerified = verifySkills(checkout.skillsOf(testCase ?? project), skills)
      }),
    )
    await send(testCase ? promptOf(testCase) : `Diagnose ${ticket}`)
  } else if (followup) await send(followup, (await api.read(workspace, signal)).transcript.rounds.length)
  else if (!options.check && !options.evalOnly) {
    const message =
      (await api.read(workspace, signal)).transcript.rounds[0]?.message || (testCase && promptOf(testCase))
    if (!message)
      throw new ReplayerError(`${workspace} has no message to send again. Name a case with --case, or use --followup.`)
    await clearWorkspace(session, api, workspace, { yes, tell })
    await send(message)
  }
  const { transcript } = await readWorkspace(session, api, workspace)
  if (options.check || followup) return printAudit(session, workspace, transcript)
  const source = { kind: 'import', workspace, skillsVerified } as const
  return evaluate(session, workspace, { source, pins: { skills: {}, case: {} }, transcript }, testCase)
}
