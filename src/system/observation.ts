/** One line of `replayer doctor`. */
export interface Observation {
  level: 'ok' | 'warning' | 'problem'
  message: string
}

export const ok = (message: string): Observation => ({ level: 'ok', message })
export const warning = (message: string): Observation => ({ level: 'warning', message })
export const problem = (message: string): Observation => ({ level: 'problem', message })
