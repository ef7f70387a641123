import type { Client } from './client.ts'

const OWN =
  /^(?:GEMINI_(?:API_KEY(?:_AUTH_MECHANISM)?|CLI_CUSTOM_HEADERS)|GOOGLE_(?:GEMINI_BASE_URL|GENAI_(?:API_VERSION|USE_VERTEXAI)|CLOUD_PROJECT(?:_ID)?))$/
const VERTEX = /^GOOGLE_(?:API_KEY|APPLICATION_CREDENTIALS|VERTEX_BASE_URL|CLOUD_(?:LOCATION|QUOTA_PROJECT))$/

export const GEMINI: Client = {
  title: 'Gemini CLI',
  program: 'gemini',
  package: '@google/gemini-cli',
  // Its rules for shell commands change from one version to the next, and only this one's were tried.
  oldest: '0.72.0',
  // A cloud's credentials open far more than a model, so they are passed only where that cloud is the provider.
  variables: (name, env) => OWN.test(name) || (env.GOOGLE_GENAI_USE_VERTEXAI === 'true' && VERTEX.test(name)),
  keys: ['GEMINI_API_KEY', 'GOOGLE_GENAI_USE_VERTEXAI'],
  login: { folder: '.gemini', homeVariable: 'GEMINI_CLI_HOME', file: 'oauth_creds.json' },
  signInRemedy:
    "Set GEMINI_API_KEY, or start `gemini` and sign in with Google. A key or login in the system's keychain cannot be used.",
}
