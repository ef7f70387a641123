import type { Session } from '../../run/session.ts'

export interface Observation {
  level: 'ok' | 'warning' | 'problem'
  message: string
}

export interface DoctorOptions {
  profile?: string
  base?: string
}

export type Examination = (
  session: Session,
  options: DoctorOptions,
) => AsyncIterable<Observation> | Iterable<Observation>

export const ok = (message: string): Observation => ({ level: 'ok', message })
export const warning = (message: string): Observation => ({ level: 'warning', message })
export const problem = (message: string): Observation => ({ level: 'problem', message })
