import { ReplayerError } from '../system/errors.ts'
import { nearest } from '../system/text/compare.ts'
import type { Env } from './project.ts'

const MODES = ['replay', 'grade', 'record', 'live'] as const

export type Mode = (typeof MODES)[number]

export function modeOf(env: Env): Mode {
  const wanted = env.REPLAYER_MODE || 'replay'
  const mode = MODES.find((name) => name === wanted)
  if (mode) return mode
  const remedy = `Did you mean "${nearest(wanted, MODES)}"? The modes are ${MODES.join(', ')}.`
  throw new ReplayerError(`REPLAYER_MODE is "${wanted}", which is not a mode. ${remedy}`)
}
