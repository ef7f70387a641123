import type { Env } from '../config/project.ts'
import type { ModelSettings } from '../config/settings.ts'
import { ReplayerError } from '../system/errors.ts'
import { isLoopback } from '../system/http.ts'

const PROVIDERS = {
  openai: { origin: 'https://api.openai.com', keyName: 'OPENAI_API_KEY' },
  anthropic: { origin: 'https://api.anthropic.com', keyName: 'ANTHROPIC_API_KEY' },
}

export function baseUrlOf({ provider, baseUrl }: ModelSettings): URL {
  const url = new URL(baseUrl ?? PROVIDERS[provider].origin)
  // Anthropic's own clients take the address without its version.
  if (url.pathname === '/' && (provider === 'anthropic' || url.origin === PROVIDERS.openai.origin)) url.pathname = '/v1'
  return url
}

export function isProvidersOwn(settings: ModelSettings): boolean {
  return baseUrlOf(settings).origin === PROVIDERS[settings.provider].origin
}

/** The variable that holds the key. A provider's usual key goes to no other host unless `apiKeyEnv` names it. */
export function keyNameOf(settings: ModelSettings): string | undefined {
  return settings.apiKeyEnv ?? (isProvidersOwn(settings) ? PROVIDERS[settings.provider].keyName : undefined)
}

export function keyOf(settings: ModelSettings, env: Env): string | undefined {
  const name = keyNameOf(settings)
  const key = (name && env[name]?.trim()) || undefined
  if (name && !key && !isLoopback(baseUrlOf(settings))) {
    throw new ReplayerError(`${name} is not set. Put the key for ${settings.model} in it, or in .env.`)
  }
  if (key && /[^ -~]/.test(key)) {
    throw new ReplayerError(`${name} holds a line break or a character that no key has. Set it again.`)
  }
  return key
}
