import { requireAgent } from '../agents/loop/run-agent.ts'
import { startServer } from '../agents/server/server.ts'
import type { WritePostmortem } from '../agents/server/workspace-routes.ts'
import { caseIdProblem, caseIds, caseOf, twinOf } from '../config/cases.ts'
import { redactorOf, SHORTEST_TOKEN } from '../config/credentials.ts'
import type { Project } from '../config/project.ts'
import { openProject } from '../run/open-project.ts'
import { Session } from '../run/session.ts'
import { ReplayerError } from '../system/errors.ts'
import { statOf } from '../system/files/walk.ts'
import { newToken, Refusal } from '../system/local-server.ts'
import { beforeInterrupt } from '../system/process/interrupt.ts'
import { forShell } from '../system/text/escape.ts'
import { currentProject } from './context.ts'
import { type ExitCode, redactOutput, say, tell } from './output.ts'
import { takeComplaint } from './postmortem.ts'

/** It only ever makes a new case: one click must not replace another case's incident. */
function postmortemWriter({ root }: Project): WritePostmortem {
  return async (id, transcript, complaint) => {
    const session = new Session(openProject(root), 'grade')
    const problem = caseIdProblem(id) ?? (session.redact(id) !== id && 'That name holds a secret.')
    if (problem) throw new Refusal(400, problem)
    const { folder, fixtures } = caseOf(session.project, id)
    if (statOf(folder) || statOf(fixtures) || twinOf(id, caseIds(root)))
      throw new Refusal(409, `There is a case ${id} already. Choose another name.`)
    const { file, issueIds, warnings } = await takeComplaint(
      session,
      { id, imported: { format: 'replayer', transcript } },
      complaint,
    )
    const next = `Finish the TODO items in expected.md, then run: npx vitest run cases/${forShell(id)}`
    const issues = issueIds.length ? [`Issues: ${issueIds.join(', ')}`] : []
    return { files: [file, `cases/${id}/expected.md`], notes: [...issues, ...warnings, next] }
  }
}

export async function run({ port, publish = false }: { port: number; publish?: boolean }): Promise<ExitCode> {
  const project = currentProject()
  requireAgent(project)
  const configured = project.env.INVESTIBOOK_TOKEN?.trim()
  const token = configured || newToken()
  if (/[^ -~]/.test(token))
    throw new ReplayerError('A token cannot hold a line break or a non-ASCII character. Fix INVESTIBOOK_TOKEN.')
  const redact = redactorOf(project, token.length < SHORTEST_TOKEN ? [] : [token])
  const server = await startServer({
    project,
    redact,
    token,
    port,
    publish,
    writePostmortem: postmortemWriter(project),
    warn: (text) => tell(`warning: ${text}`),
  })
  beforeInterrupt(server.close)
  // The link is the one place where a made token is shown, so it comes before the redactor.
  say(`Autopilot is at ${server.url}${configured ? '' : `/#token=${token}`}`)
  redactOutput(redact)
  tell(
    configured
      ? 'The page asks for INVESTIBOOK_TOKEN. Ctrl-C stops the server.'
      : 'The token in the link lasts until Ctrl-C. Set INVESTIBOOK_TOKEN to keep one.',
  )
  // The server keeps the process alive until it is interrupted.
  return 0
}
