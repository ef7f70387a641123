import type { Client } from './client.ts'

const OWN =
  /^(?:ANTHROPIC_\w+|CLAUDE_CODE_(?:OAUTH_TOKEN|USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE)|SKIP_\w+_AUTH|CLIENT_(?:CERT|KEY\w*)|CERT_STORE))$/
const CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: /^AWS_/,
  CLAUDE_CODE_USE_MANTLE: /^AWS_/,
  CLAUDE_CODE_USE_VERTEX:
    /^(?:CLOUD_ML_REGION|VERTEX_REGION_\w+|GCLOUD_PROJECT|GOOGLE_(?:APPLICATION_CREDENTIALS|CLOUD_\w+))$/,
  CLAUDE_CODE_USE_FOUNDRY: /^AZURE_/,
}

export const CLAUDE_CODE: Client = {
  title: 'Claude Code',
  program: 'claude',
  package: '@anthropic-ai/claude-code',
  oldest: '2.1.0',
  // A cloud's credentials open far more than a model, so they are passed only where that cloud is the provider.
  variables: (name, env) =>
    OWN.test(name) || Object.entries(CLOUDS).some(([choice, names]) => env[choice] && names.test(name)),
  keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN', ...Object.keys(CLOUDS)],
  login: { folder: '.claude', folderVariable: 'CLAUDE_CONFIG_DIR', file: '.credentials.json' },
  signInRemedy:
    'Set ANTHROPIC_API_KEY, or sign in with `claude auth login`. A login in the macOS keychain cannot be used: run `claude setup-token`, and set CLAUDE_CODE_OAUTH_TOKEN.',
}
