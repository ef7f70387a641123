import fs from 'node:fs'
import path from 'node:path'
import { ReplayerError } from '../system/errors.ts'
import { readText, shown } from '../system/files/read.ts'
import { namesIn } from '../system/files/walk.ts'
import { checkYaml, parseYaml } from '../system/files/yaml.ts'
import { nearest } from '../system/text/compare.ts'
import type { CaseEntry } from './case-list.ts'
import { type Settings, settingsSchemaOf, type TypeSchemas } from './settings.ts'

export type Env = Record<string, string | undefined>

/** A user's project: the folder of replayer.yaml, and what its files say. */
export interface Project {
  root: string
  settings: Settings
  /** The process's environment over .env. `process.env` is left alone, so that the project's own tests see no change. */
  env: Env
  entries: Map<string, CaseEntry>
  /** Credentials that targets keep in files of their own. */
  secrets: string[]
}

export const SETTINGS_FILE = 'replayer.yaml'
export const VITEST_CONFIG = /^vite(st)?\.config\.[cm]?[jt]s$/

export function readSettings(root: string, types: TypeSchemas): Settings {
  const settingsSchema = settingsSchemaOf(types)
  const location = path.join(root, SETTINGS_FILE)
  const text = readText(location)
  if (text === undefined) {
    const misnamed = path.join(root, 'replayer.yml')
    if (fs.existsSync(misnamed)) throw new ReplayerError(`Rename ${shown(misnamed)} to ${SETTINGS_FILE}.`)
    return settingsSchema.parse(undefined)
  }
  const file = { name: shown(location), text, textKeys: ['command', 'model', 'profile'] } as const
  return checkYaml(file, parseYaml(file), settingsSchema)
}

/** The project that a folder belongs to. Where none is set up yet, that is the nearest package, or the folder itself. */
export function findRoot(start: string): string {
  let nearestPackage: string | undefined
  for (let folder = start; ; folder = path.dirname(folder)) {
    const names = namesIn(folder)
    const hasCases = names.includes('cases') && names.some((name) => VITEST_CONFIG.test(name))
    if (hasCases || names.includes(SETTINGS_FILE)) return folder
    if (names.includes('package.json')) nearestPackage ??= folder
    if (names.includes('.git') || folder === path.dirname(folder)) return nearestPackage ?? start
  }
}

const MODES = ['replay', 'grade', 'record', 'live'] as const

export type Mode = (typeof MODES)[number]

export function modeOf(env: Env): Mode {
  const wanted = env.REPLAYER_MODE || 'replay'
  const mode = MODES.find((name) => name === wanted)
  if (mode) return mode
  const remedy = `Did you mean "${nearest(wanted, MODES)}"? The modes are ${MODES.join(', ')}.`
  throw new ReplayerError(`REPLAYER_MODE is "${wanted}", which is not a mode. ${remedy}`)
}
