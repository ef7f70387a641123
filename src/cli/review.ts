import { caseIds } from '../config/cases.ts'
import { type Base, withBase } from '../gate/base.ts'
import { reviewApp } from '../report/review/server.ts'
import { openProject } from '../run/open-project.ts'
import { Session } from '../run/session.ts'
import { ReplayerError } from '../system/errors.ts'
import { listen, newToken } from '../system/local-server.ts'
import { beforeInterrupt } from '../system/process/interrupt.ts'
import { currentProject } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'

export async function run({ port, base: ref }: { port: number; base?: string }): Promise<ExitCode> {
  const project = currentProject()
  if (!caseIds(project.root).length)
    throw new ReplayerError('There is no case to review. Start one: npx replayer import FILE --case ID')
  const token = newToken()
  async function serve(base?: Base): Promise<never> {
    const server = await listen(
      reviewApp(() => new Session(openProject(project.root), 'replay'), token, base),
      port,
    )
    beforeInterrupt(server.close)
    say(`The review is at ${server.url}/#token=${token}`)
    tell('Decisions go to fixtures/ID/overrides.json, and checks to expected.md. Ctrl-C stops the server.')
    // The base's copy must last until then.
    return new Promise(() => {})
  }
  return ref === undefined ? serve() : withBase(project, ref, serve)
}
