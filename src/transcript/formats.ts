/** Every format that can be imported. `replayer` is the product's own transcript type, as JSON. */
export const FORMATS = [
  'text',
  'workspace',
  'openai-chat',
  'anthropic-messages',
  'claude-code-session',
  'claude-code-stream-json',
  'codex-rollout',
  'codex-exec-json',
  'pydantic-ai',
  'atif',
  'otel-genai',
  'replayer',
] as const

export type Format = (typeof FORMATS)[number]
