import { CLAUDE_CODE } from '../../client/claude-code.ts'
import { CODEX } from '../../client/codex.ts'
import { GEMINI } from '../../client/gemini.ts'
import { OPENCODE } from '../../client/opencode.ts'
import { clientTarget } from './client-target.ts'

export const CLIENT_TARGETS = [
  clientTarget({
    type: 'claude-code',
    client: CLAUDE_CODE,
    instructions: ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md'],
    driver: () => import('./claude-code.ts'),
  }),
  clientTarget({
    type: 'codex',
    client: CODEX,
    instructions: ['AGENTS.md'],
    driver: () => import('./codex.ts'),
  }),
  clientTarget({
    type: 'gemini',
    client: GEMINI,
    instructions: ['GEMINI.md'],
    driver: () => import('./gemini.ts'),
  }),
  clientTarget({
    type: 'opencode',
    client: OPENCODE,
    instructions: ['AGENTS.md', 'CLAUDE.md'],
    driver: () => import('./opencode.ts'),
  }),
]
