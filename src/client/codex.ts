import type { Client } from './client.ts'

export const CODEX: Client = {
  title: 'Codex',
  program: 'codex',
  package: '@openai/codex',
  oldest: '0.122.0',
  variables: (name) => /^(?:OPENAI_\w+|CODEX_(?:API_KEY|ACCESS_TOKEN|CA_CERTIFICATE))$/.test(name),
  keys: ['CODEX_API_KEY', 'CODEX_ACCESS_TOKEN'],
  spareKey: 'OPENAI_API_KEY',
  login: { folder: '.codex', folderVariable: 'CODEX_HOME', file: 'auth.json' },
  signInRemedy:
    "Set CODEX_API_KEY, or sign in with `codex login`. A login in the system's keyring cannot be used: run `codex login -c cli_auth_credentials_store=file`.",
}
