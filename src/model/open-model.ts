import type { LanguageModel } from 'ai'
import type { Env } from '../config/project.ts'
import type { ModelSettings } from '../config/settings.ts'
import { ReplayerError } from '../system/errors.ts'
import { httpFetch, isLoopback } from '../system/http.ts'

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

function isProvidersOwn(settings: ModelSettings): boolean {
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

/** OpenAI's reasoning models refuse `max_tokens`, while many compatible servers know nothing else. */
function withCompletionTokens({ max_tokens, ...body }: Record<string, unknown>): Record<string, unknown> {
  return { ...body, max_completion_tokens: max_tokens }
}

/** The model that the settings name. Nothing is sent yet, and nothing is read from `process.env`. */
export async function openModel(settings: ModelSettings, env: Env): Promise<LanguageModel> {
  const url = baseUrlOf(settings)
  if (url.username || url.password) {
    throw new ReplayerError('baseUrl holds a user name or password. Remove it, and name a key with apiKeyEnv.')
  }
  const apiKey = keyOf(settings, env)
  const baseURL = url.origin + url.pathname
  // The library would print its notes on each model's abilities among the test results.
  globalThis.AI_SDK_LOG_WARNINGS ??= false

  if (settings.provider === 'anthropic') {
    const { createAnthropic } = await import('@ai-sdk/anthropic')
    // Given no key, the provider would take ANTHROPIC_API_KEY and send it to whatever host this is.
    return createAnthropic({ baseURL, apiKey: apiKey ?? 'none', fetch: httpFetch })(settings.model)
  }
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible')
  return createOpenAICompatible({
    name: 'openai',
    baseURL,
    apiKey,
    queryParams: url.search ? Object.fromEntries(url.searchParams) : undefined,
    fetch: httpFetch,
    includeUsage: true,
    supportsStructuredOutputs: true,
    transformRequestBody: isProvidersOwn(settings) ? withCompletionTokens : undefined,
  })(settings.model)
}
