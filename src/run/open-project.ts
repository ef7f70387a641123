import { readCaseList } from '../config/case-list.ts'
import { readDotenv } from '../config/credentials.ts'
import { type Env, type Project, readSettings } from '../config/project.ts'
import type { TypeSchemas } from '../config/settings.ts'
import { JUDGES } from '../judge/judge-types.ts'
import { TARGETS, targetSecrets } from '../target/target-types.ts'

export const TYPES: TypeSchemas = { target: TARGETS.schema, judge: JUDGES.schema }

/** Reads a project's files, with the keys of every type of target and judge. */
export function openProject(root: string, given: Env = process.env): Project {
  const settings = readSettings(root, TYPES)
  const env = { ...readDotenv(root), ...given }
  return { root, settings, env, entries: readCaseList(root, TYPES), secrets: targetSecrets(env) }
}
