import { modeOf } from '../config/mode.ts'
import { plural } from '../system/text/shorten.ts'
import { checkCases } from './doctor/cases.ts'
import type { DoctorOptions, Examination } from './doctor/examination.ts'
import { checkGitHub } from './doctor/github.ts'
import { checkJudge } from './doctor/judge.ts'
import { checkRegistry } from './doctor/registry.ts'
import { checkSetUp } from './doctor/set-up.ts'
import { checkTargets } from './doctor/targets.ts'
import { type ExitCode, say } from './output.ts'
import { openSession } from './session.ts'

const EXAMINATIONS: readonly Examination[] = [
  checkSetUp,
  checkCases,
  checkRegistry,
  checkJudge,
  checkTargets,
  checkGitHub,
]

export async function run(options: DoctorOptions): Promise<ExitCode> {
  const session = openSession('replay')
  modeOf(session.project.env)
  const counts = { ok: 0, warning: 0, problem: 0 }
  for (const examine of EXAMINATIONS) {
    for await (const { level, message } of examine(session, options)) {
      counts[level]++
      say(`${level.padEnd(8)} ${message.replaceAll('\n', '\n         ')}`)
    }
  }
  say(`\n${plural(counts.problem, 'problem')}, ${plural(counts.warning, 'warning')}.`)
  return counts.problem ? 1 : 0
}
