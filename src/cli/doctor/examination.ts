import type { Session } from '../../run/session.ts'
import type { Observation } from '../../system/observation.ts'

export interface DoctorOptions {
  profile?: string
  base?: string
}

export type Examination = (
  session: Session,
  options: DoctorOptions,
) => AsyncIterable<Observation> | Iterable<Observation>
