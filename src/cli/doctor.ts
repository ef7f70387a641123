import { modeOf } from '../config/project.ts'
import { plural } from '../system/text/shorten.ts'
import { openSession } from './context.ts'
import { examineCases } from './doctor/cases.ts'
import type { DoctorOptions, Examination } from './doctor/examination.ts'
import { examineGitHub } from './doctor/github.ts'
import { examineJudge } from './doctor/judge.ts'
import { examineRegistry } from './doctor/registry.ts'
import { examineSetUp } from './doctor/set-up.ts'
import { examineTargets } from './doctor/targets.ts'
import { type ExitCode, say } from './output.ts'

const EXAMINATIONS: readonly Examination[] = [
  examineSetUp,
  examineCases,
  examineRegistry,
  examineJudge,
  examineTargets,
  examineGitHub,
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
