import type { Env } from '../../config/project.ts'
import { findProgram } from '../../system/process/programs.ts'

const BY_PROGRAM = {
  claude: '{ type: command, command: [claude, -p] }',
  codex: '{ type: command, command: [codex, exec, --skip-git-repo-check, "-"] }',
  llm: '{ type: command, command: [llm] }',
  ollama: '{ type: model, baseUrl: "http://localhost:11434/v1", model: NAME }',
}

const BY_KEY = {
  OPENAI_API_KEY: '{ type: model, provider: openai, model: NAME }',
  ANTHROPIC_API_KEY: '{ type: model, provider: anthropic, model: NAME }',
}

/** The `judge:` lines that would work on this machine. They are offered and not set, because each costs money or time. */
export function judgeOffers(env: Env): string[] {
  return [
    ...Object.entries(BY_PROGRAM).filter(([program]) => findProgram(program, env)),
    ...Object.entries(BY_KEY).filter(([key]) => env[key]),
  ].map(([, judge]) => `judge: ${judge}`)
}
