import { redactorOf } from '../config/credentials.ts'
import type { Project } from '../config/project.ts'
import { TypeList } from '../config/schema-parts.ts'
import type { JudgeSettings } from '../config/settings.ts'
import { builtin } from './builtin/judge-plainly.ts'
import type { JudgeContext, JudgeType, JudgeUsage } from './judge.ts'
import { local } from './local/local-judge.ts'
import { CLIENT_JUDGES } from './prompted/client-judge.ts'
import { command } from './prompted/command-judge.ts'
import { model } from './prompted/model-judge.ts'

export const JUDGES = new TypeList<JudgeType>([builtin, local, model, command, ...CLIENT_JUDGES])

export function judgeId(settings: JudgeSettings): string {
  return JUDGES.of(settings).id(settings)
}

export function judgeContext(project: Project, usage: JudgeUsage): JudgeContext {
  return { root: project.root, env: project.env, redact: redactorOf(project), usage }
}
