import { diagnose } from '../agents/autopilot/diagnosis.ts'
import { findFailure, parseIssue, requireDiagnosable } from '../agents/autopilot/failure.ts'
import { capture } from '../agents/autopilot/frozen-source.ts'
import { LiveSource } from '../agents/autopilot/live-source.ts'
import { commentOf, findReport, reportOf } from '../agents/autopilot/report.ts'
import type { Failure } from '../agents/autopilot/source.ts'
import { projectKit } from '../agents/autopilot/toolkit.ts'
import { requireAgent } from '../agents/loop/run-agent.ts'
import type { Project } from '../config/project.ts'
import { postComment } from '../github/comments.ts'
import type { GitHub } from '../github/github.ts'
import { NO_TOKEN } from '../github/token.ts'
import { ReplayerError } from '../system/errors.ts'
import { beforeInterrupt } from '../system/process/interrupt.ts'
import { forShell } from '../system/text/escape.ts'
import { describeCall } from '../transcript/transcript.ts'
import { connectGitHub, currentProject } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'

async function isReported({ settings }: Project, github: GitHub, failure: Failure): Promise<boolean> {
  const report = await findReport(github, failure, settings.autopilot.doneBy)
  const { id, run_attempt } = failure.run
  if (report) say(`Attempt ${run_attempt} of run ${id} is already diagnosed: ${report.url ?? 'see the issue'}`)
  return report !== undefined
}

async function report(project: Project, source: LiveSource, failure: Failure, publish = false): Promise<void> {
  const github = source.github(failure.issueRepo)
  if (await isReported(project, github, failure)) return
  await requireDiagnosable(source, failure)
  const { result, failure: fault } = await diagnose(projectKit(project, source, github.redact), failure, {
    settings: requireAgent(project),
    env: project.env,
    message: `Diagnose issue ${failure.issue.number}.`,
    signal: new AbortController().signal,
    onEvent: (event) => event.type === 'call' && tell(describeCall(event.call)),
  })
  if (!result) throw new ReplayerError(`There is no diagnosis. ${fault?.message}`)
  const text = reportOf(failure, result, github.redact)
  // Printed first, so that a refused comment does not lose it.
  say(text)
  if (!publish) return tell('Nothing was posted. Add --publish to post this on the issue.')
  // Another run may have finished while the model was thinking.
  if (await isReported(project, github, failure)) return
  say(`\nPosted ${await postComment(github, failure.issue.number, commentOf(failure, text))}`)
}

export async function run(issue: string, options: { publish?: boolean; capture?: string }): Promise<ExitCode> {
  const wanted = parseIssue(issue)
  const project = currentProject()
  const github = await connectGitHub(project)
  if (!github) throw new ReplayerError(`The issue cannot be read: ${NO_TOKEN}`)
  const source = new LiveSource(github, project.settings.autopilot.repos, wanted.repo)
  const undo = beforeInterrupt(async () => source.close())
  try {
    const failure = await findFailure(source, wanted)
    const id = options.capture
    if (id === undefined) await report(project, source, failure, options.publish)
    else {
      await capture(project, id, source, failure, github.redact)
      say(`Froze run ${failure.run.id} in cases/${id}/inputs/. Read it before you commit it.`)
      say(`Write the checklist in cases/${id}/expected.md, then run: npx replayer record ${forShell(id)}`)
    }
    return 0
  } finally {
    undo()
    source.close()
  }
}
