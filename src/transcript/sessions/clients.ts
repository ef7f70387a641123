import type { Env } from '../../config/project.ts'
import type { SavedSession } from './saved-session.ts'

interface Finder {
  /** Those of the project at `root`, in any order. */
  sessionsOf(root: string, env: Env): SavedSession[] | Promise<SavedSession[]>
}

export type SessionClient = 'claude-code' | 'codex' | 'gemini' | 'opencode'

/** `mark` is a variable that the client sets for the commands that it runs. */
export const SESSION_CLIENTS: Record<SessionClient, { title: string; mark: string; finder(): Promise<Finder> }> = {
  'claude-code': { title: 'Claude Code', mark: 'CLAUDECODE', finder: () => import('./claude-code.ts') },
  codex: { title: 'Codex', mark: 'CODEX_THREAD_ID', finder: () => import('./codex.ts') },
  gemini: { title: 'Gemini CLI', mark: 'GEMINI_CLI', finder: () => import('./gemini.ts') },
  opencode: { title: 'OpenCode', mark: 'OPENCODE', finder: () => import('./opencode.ts') },
}
