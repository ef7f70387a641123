import type { Env } from '../../config/project.ts'
import type { Redact } from '../../system/text/redact.ts'
import type { Usage } from '../judge.ts'

/** What a judge needs of the project. */
export interface JudgeContext {
  root: string
  env: Env
  redact: Redact
  /** The judge adds to it. */
  usage: Usage
}
