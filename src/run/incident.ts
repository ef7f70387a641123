import { listCase } from '../config/case-list.ts'
import { type Case, caseOf } from '../config/cases.ts'
import { CaseVerdicts } from '../grade/case-verdicts.ts'
import { faultedCase } from '../grade/grade-case.ts'
import type { GradedCase } from '../grade/graded-case.ts'
import { importedTrial } from '../recording/imported-trial.ts'
import { readIncident, salvageRecording, writeIncident } from '../recording/recording.ts'
import type { Complaint } from '../recording/trial-file.ts'
import { draftRubric, type Truth } from '../rubric/draft.ts'
import { readRubric } from '../rubric/rubric.ts'
import { messageOf } from '../system/errors.ts'
import { namesIn } from '../system/files/walk.ts'
import { createFile } from '../system/files/write.ts'
import { printable } from '../system/text/escape.ts'
import { oneLine } from '../system/text/shorten.ts'
import type { Imported } from '../transcript/import.ts'
import { storeWithPrompt } from './prompt.ts'
import { gradeIncident, replayCase, saveVerdicts } from './replay.ts'
import type { Session } from './session.ts'

/** A past diagnosis that is to become a case's incident. */
export interface Incident {
  id: string
  imported: Imported
  title?: string
  complaint?: Complaint
  workspaceUrl?: string
  truth?: Truth
}

function hasFixture({ fixtures }: Case, name: RegExp): boolean {
  return namesIn(fixtures).some((file) => name.test(file))
}

/** Whether a case has neither a recording nor an incident, readable or not. */
export function isUnrecorded(testCase: Case): boolean {
  return !hasFixture(testCase, /^(?:trial-\d+|incident)\.json$/)
}

/** Returns what there is to say of a new prompt.md. */
function store({ checkout, redact }: Session, testCase: Case, incident: Incident): string | undefined {
  const { imported, complaint, workspaceUrl } = incident
  const earlier = { trials: salvageRecording(testCase), redact }
  const added = complaint ? [{ ...complaint, text: redact(complaint.text) }] : []
  const all = [...(readIncident(testCase)?.complaints ?? []), ...added]
  const complaints = [...new Map(all.map((one) => [one.url ?? one.text, one])).values()]
  // A recording stays as it is, and was made without this prompt.
  const asked = hasFixture(testCase, /^trial-\d+\.json$/) ? [] : [imported]
  return storeWithPrompt(testCase, asked, earlier, () => {
    const trial = importedTrial(testCase, imported, checkout, earlier)
    const source = { ...trial.source, ...(workspaceUrl && { workspaceUrl: redact(workspaceUrl) }) }
    writeIncident(testCase, { ...trial, source, ...(complaints.length > 0 && { complaints }) })
  })
}

/** Stores the incident, lists its case, drafts a rubric where there is none, and grades the case. */
export async function addIncident(
  session: Session,
  incident: Incident,
): Promise<{ graded: GradedCase; drafted: boolean; prompted?: string }> {
  const { project, checkout, redact } = session
  const { id, title, imported, truth } = incident
  const prompted = store(session, caseOf(project, id), incident)
  await listCase(project, {
    id,
    ...(title && { title: oneLine(printable(redact(title))) }),
    ...(imported.workspace && { workspace: imported.workspace }),
  })
  const testCase = caseOf(project, id)
  const drafted = createFile(testCase.rubricFile, draftRubric(id, truth))
  const rubric = readRubric(testCase)
  // The recording is only replayed. The incident is new, so the judge is asked about it.
  const replayed = await replayCase(checkout, testCase, rubric).catch((error: unknown) =>
    faultedCase(testCase, rubric, messageOf(error)),
  )
  const verdicts = new CaseVerdicts(testCase, session.judge)
  const graded = await gradeIncident({ ...replayed, skills: checkout.skillsOf(testCase), warnings: [] }, verdicts)
  if (!graded.fault) await saveVerdicts(graded, verdicts)
  return { graded, drafted, prompted }
}
