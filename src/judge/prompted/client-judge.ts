import { z } from 'zod'
import { CLAUDE_CODE } from '../../client/claude-code.ts'
import type { Client } from '../../client/client.ts'
import { CODEX } from '../../client/codex.ts'
import { argumentList, section, text } from '../../config/schema-parts.ts'
import { sandboxKeys } from '../../config/tools-settings.ts'
import { digest } from '../../system/files/hash.ts'
import type { JudgeContext, JudgeType } from '../judge.ts'
import { LIMITS, promptedJudge } from './prompted-judge.ts'

const keys = { model: text.optional(), args: argumentList.optional(), env: sandboxKeys.env, ...LIMITS }

export type ClientJudgeSettings = z.infer<z.ZodObject<typeof keys>> & { type: string }

export type ClientJudgeName = 'claude-code' | 'codex'

function clientJudge(type: ClientJudgeName, client: Client): JudgeType<ClientJudgeSettings> {
  const asker =
    (settings: ClientJudgeSettings, context: JudgeContext) =>
    async (prompt: string, _shape: unknown, signal?: AbortSignal): Promise<string> =>
      (await import('./ask-client.ts')).askClient({ type, client, settings, context }, prompt, signal)
  return {
    schema: section({ type: z.literal(type), ...keys }),
    id: ({ model, args }) => [type, model, args && digest(JSON.stringify(args)).slice(0, 8)].filter(Boolean).join(' '),
    open: (settings, context) => promptedJudge(asker(settings, context), settings.maxInputChars, context.redact),
    consultant: (settings, context) => ({ maxInputChars: settings.maxInputChars, ask: asker(settings, context) }),
  }
}

export const CLIENT_JUDGES = [clientJudge('claude-code', CLAUDE_CODE), clientJudge('codex', CODEX)]
