import path from 'node:path'
import { caseIds } from '../config/cases.ts'
import { withBase } from '../gate/base.ts'
import { isReport, reportPage } from '../report/html/page.ts'
import { gatherReport } from '../report/html/report.ts'
import { ReplayerError } from '../system/errors.ts'
import { readBytes, shown } from '../system/files/read.ts'
import { statOf } from '../system/files/walk.ts'
import { scratchPath, writeFile } from '../system/files/write.ts'
import { openSession } from './context.ts'
import { type ExitCode, say } from './output.ts'

function requireReplaceable(file: string): void {
  const stat = statOf(file)
  if (!stat || (stat.isFile() && isReport(readBytes(file, Infinity)))) return
  throw new ReplayerError(
    `${shown(file)} exists and is not a report, so it is left alone. Name another file with --out, or delete it.`,
  )
}

export async function run(options: { base?: string; out?: string }): Promise<ExitCode> {
  const session = openSession('replay')
  const { project } = session
  const ids = caseIds(project.root)
  if (!ids.length) {
    throw new ReplayerError('There is no case to report on. Start one: npx replayer import FILE --case ID')
  }
  const file = options.out === undefined ? scratchPath(project.root, 'report.html') : path.resolve(options.out)
  requireReplaceable(file)
  const report = await (options.base === undefined
    ? gatherReport(session, ids)
    : withBase(project, options.base, (base) => gatherReport(session, ids, { base })))
  writeFile(file, reportPage(report))
  say(shown(file))
  return 0
}
