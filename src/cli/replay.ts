import { type Case, caseIdProblem, caseIds, caseOf, chooseCases, promptOf, requireCaseId } from '../config/cases.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { gradeCase } from '../grade/grade-case.ts'
import type { GradedCase } from '../grade/graded-case.ts'
import type { Trial } from '../recording/trial-file.ts'
import { describeEvaluation } from '../report/evaluation.ts'
import { readRubric } from '../rubric/rubric.ts'
import { sendMessage } from '../run/dialogue.ts'
import { isUnrecorded } from '../run/incident.ts'
import { gradeIncident, saveVerdicts } from '../run/replay.ts'
import type { Session } from '../run/session.ts'
import { withDeadline } from '../system/deadline.ts'
import { ReplayerError } from '../system/errors.ts'
import { connect } from '../target/investibook/connect.ts'
import { existingConversation, newWorkspace } from '../target/investibook/conversation.ts'
import { type Located, locateWorkspace, rememberName } from '../target/investibook/names.ts'
import { clearWorkspace, readWorkspace } from '../target/investibook/workspace.ts'
import { verifySkills } from '../target/reported-skills.ts'
import type { Imported } from '../transcript/import.ts'
import { assess } from '../triage/assess.ts'
import { gapsOf } from '../triage/attribution/attribute.ts'
import { auditOf } from '../triage/audit.ts'
import { takeIncident, writeFindings } from '../triage/incident.ts'
import { printAudit } from './check.ts'
import { openSession } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'
import { caseIdOf, showWritten } from './postmortem.ts'

interface Options {
  evalOnly?: boolean
  check?: boolean
  followup?: string
  create?: string
  case?: string
  profile?: string
  yes?: boolean
}

/** A workspace, and whether its agent is known to run the checkout's skills. */
type Place = Located & { skillsVerified?: boolean }

interface Evaluated {
  code: ExitCode
  rubric?: { graded: GradedCase; verdicts: CaseVerdicts }
}

function existingCase({ project }: Session, id: string | undefined): Case | undefined {
  return id !== undefined && caseIds(project.root).includes(id) ? caseOf(project, id) : undefined
}

function send(session: Session, { api, workspace }: Place, message: string, earlierRounds = 0): Promise<void> {
  return sendMessage(session, workspace, existingConversation(api, workspace, earlierRounds), message)
}

/** Mode A. The name is remembered first, so that it serves after a run that fails too. */
async function create(session: Session, name: string, ticket: string, options: Options): Promise<Place> {
  const { project, checkout, signal } = session
  const testCase = caseOf(project, requireCaseId(options.case ?? ticket))
  const api = connect(project, { profile: options.profile, target: testCase.settings.target })
  let skillsVerified = false
  const { id: workspace } = await withDeadline(project.settings.timeout, signal, (deadline) =>
    newWorkspace(api, name, ticket, deadline, async ({ id, skills }) => {
      tell(`Created workspace ${id}`)
      await rememberName(project.root, { name, backend: api.baseUrl, workspace: id, case: testCase.id })
      skillsVerified = verifySkills(checkout.skillsOf(testCase), skills)
    }),
  )
  const place = { api, workspace, case: testCase.id, skillsVerified }
  await send(session, place, existingCase(session, testCase.id) ? promptOf(testCase) : `Diagnose ${ticket}`)
  return place
}

/** Mode C. */
async function rerun(session: Session, place: Place, { yes }: Options): Promise<Place> {
  const { api, workspace } = place
  const { transcript } = await api.read(workspace, session.signal)
  const first = transcript.rounds[0]?.message ?? ''
  const id = requireCaseId(place.case ?? caseIdOf(session.project.root, session.redact(first), workspace))
  const testCase = existingCase(session, id)
  const message = first || (testCase && promptOf(testCase))
  if (!message)
    throw new ReplayerError(`${workspace} has no message to send again. Name a case with --case, or use --followup.`)
  await clearWorkspace(session, api, workspace, { yes, tell })
  await send(session, place, message)
  return { ...place, case: id }
}

/** The rubric decides the exit code; with none, the audit does. */
async function evaluate(session: Session, place: Place, { transcript }: Imported): Promise<Evaluated> {
  const { project, checkout } = session
  const { workspace, skillsVerified = false } = place
  const trials: Trial[] = [
    { source: { kind: 'import', workspace, skillsVerified }, pins: { skills: {}, case: {} }, transcript },
  ]
  const audit = auditOf(workspace, transcript, project.settings)
  const testCase = existingCase(session, place.case)
  if (!testCase) {
    say(describeEvaluation(audit, undefined, assess(project, trials)))
    return { code: audit.all_passed ? 0 : 1 }
  }
  const verdicts = new CaseVerdicts(testCase, session.judge)
  const skills = checkout.skillsOf(testCase)
  const graded = await gradeCase({ testCase, rubric: readRubric(testCase), trials, skills }, verdicts.grade)
  say(describeEvaluation(audit, graded, assess(testCase, trials, graded.items, gapsOf(graded, 0))))
  return { code: graded.items.every(({ green }) => green) ? 0 : 1, rubric: { graded, verdicts } }
}

/**
 * Writes the postmortem and the issues. The run becomes the case's incident only where it displaces nothing, and not
 * if it meets a finished rubric: an incident is what the rubric should catch.
 */
async function generate(session: Session, id: string, imported: Imported, { code, rubric }: Evaluated): Promise<void> {
  say('')
  if (!isUnrecorded(caseOf(session.project, id)) || (rubric && code === 0)) {
    if (!rubric) throw new ReplayerError(`fixtures/${id}/ has no case. Restore cases/${id}/, or remove it.`)
    showWritten(id, await writeFindings(session, await gradeIncident(rubric.graded, rubric.verdicts)), true)
    return
  }
  // So that the judge is not asked again.
  if (rubric) await saveVerdicts(rubric.graded, rubric.verdicts)
  showWritten(id, await takeIncident(session, { id, imported }))
}

export async function run(given: string, flags: Options): Promise<ExitCode> {
  const { create: ticket, followup, check, evalOnly } = flags
  if (followup?.trim() === '') throw new ReplayerError('--followup needs a message.')
  if (ticket?.trim() === '') throw new ReplayerError('--create needs a ticket, such as --create O11Y-123.')
  const session = openSession('live')
  const { project, signal } = session
  const diagnoses = !followup && !check && !evalOnly
  // A command that ends in writing the case may name a new one.
  const mayBeNew = !flags.case || (diagnoses && !caseIdProblem(flags.case))
  const options = { ...flags, case: mayBeNew ? flags.case : chooseCases(project.root, [flags.case ?? ''])[0] }

  let place: Place
  if (ticket) place = await create(session, given, ticket, options)
  else {
    place = locateWorkspace(project, given, options)
    if (place.workspace !== given) tell(`${given} is the workspace ${place.workspace}`)
    if (diagnoses) place = await rerun(session, place, options)
  }
  const { api, workspace } = place
  if (followup) await send(session, place, followup, (await api.read(workspace, signal)).transcript.rounds.length)
  const imported = await readWorkspace(session, api, workspace)
  if (check || followup) return printAudit(session, workspace, imported.transcript)
  const evaluated = await evaluate(session, place, imported)
  if (diagnoses && place.case) await generate(session, place.case, imported, evaluated)
  return evaluated.code
}
