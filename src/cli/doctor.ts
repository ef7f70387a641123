import { modeOf } from '../config/mode.ts'
import { Session } from '../replay/session.ts'
import { plural } from '../text/shorten.ts'
import { currentProject } from './current-project.ts'
import { checkCases } from './doctor/cases.ts'
import type { Examination } from './doctor/examination.ts'
import { checkSetUp } from './doctor/set-up.ts'
import { type ExitCode, say } from './output.ts'

const EXAMINATIONS: readonly Examination[] = [checkSetUp, checkCases]

export async function run(): Promise<ExitCode> {
  const project = currentProject()
  modeOf(project.env)
  const session = new Session(project, 'replay')
  const counts = { ok: 0, warning: 0, problem: 0 }
  for (const examine of EXAMINATIONS) {
    for await (const { level, message } of examine(session)) {
      counts[level]++
      say(`${level.padEnd(8)} ${message.replaceAll('\n', '\n         ')}`)
    }
  }
  say(`\n${plural(counts.problem, 'problem')}, ${plural(counts.warning, 'warning')}.`)
  return counts.problem ? 1 : 0
}
