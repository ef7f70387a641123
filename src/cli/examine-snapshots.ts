import { caseIds, caseOf } from '../config/cases.ts'
import type { Session } from '../run/session.ts'
import { INSTALL_PROMETHEUS, lackingPrograms } from '../snapshot/prometheus/frozen-samples.ts'
import { openSnapshot } from '../snapshot/store.ts'
import { ReplayerError } from '../system/errors.ts'
import { type Observation, ok, problem, warning } from '../system/observation.ts'
import { findProgram } from '../system/process/programs.ts'
import { oneLine, plural } from '../system/text/shorten.ts'

/** Whether each snapshot is whole, and this machine can serve it. */
export function* examineSnapshots({ project, checkout }: Session): Iterable<Observation> {
  const whole: { id: string; kubernetes?: string; prometheus?: string }[] = []
  for (const id of caseIds(project.root)) {
    try {
      const snapshot = openSnapshot(checkout.snapshotOf(caseOf(project, id)))
      if (snapshot) whole.push({ id, ...snapshot.files.manifest.frozenAt })
    } catch (error) {
      if (!(error instanceof ReplayerError)) throw error
      yield problem(`The snapshot of ${id} cannot be served: ${error.message}`)
    }
  }
  if (whole.length) yield ok(`${plural(whole.length, 'case')} with a whole snapshot.`)
  const having = (part: 'kubernetes' | 'prometheus'): string =>
    oneLine(whole.flatMap((one) => (one[part] ? one.id : [])).join(', '), 100)
  const lacking = lackingPrograms(project.env).join(' and ')
  if (having('prometheus'))
    yield lacking
      ? warning(`A live run of ${having('prometheus')} needs ${lacking} on PATH. ${INSTALL_PROMETHEUS}`)
      : ok('prometheus and promtool are there to serve the frozen samples.')
  if (having('kubernetes') && !findProgram('kubectl', project.env))
    yield warning(`kubectl is not on PATH. Install it, if the agent is to read ${having('kubernetes')} with it.`)
}
