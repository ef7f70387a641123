import { CLAUDE_CODE } from '../../client/claude-code.ts'
import { CODEX } from '../../client/codex.ts'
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
]
