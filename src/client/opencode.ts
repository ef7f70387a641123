import type { Client } from './client.ts'

const KEYED = 'ANTHROPIC OPENAI OPENCODE OPENROUTER GEMINI GOOGLE_GENERATIVE_AI AZURE DEEPSEEK GROQ MISTRAL XAI'
const KEYS = KEYED.split(' ').map((provider) => `${provider}_API_KEY`)

export const OPENCODE: Client = {
  title: 'OpenCode',
  program: 'opencode',
  package: 'opencode-ai',
  oldest: '1.19.0',
  // It would also take AWS_* and GITHUB_TOKEN, which open more than a model. Those have to be listed in `env`.
  variables: (name) => KEYS.includes(name) || /^(?:(?:ANTHROPIC|OPENAI)_BASE_URL|AZURE_RESOURCE_NAME)$/.test(name),
  keys: KEYS,
  login: { folder: '.local/share', folderVariable: 'XDG_DATA_HOME', file: 'opencode/auth.json' },
  signInRemedy:
    'Set "target.model" to PROVIDER/MODEL. Then set that provider\'s key, such as ANTHROPIC_API_KEY, or sign in with `opencode auth login`.',
}
