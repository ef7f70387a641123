import type { LanguageModel } from 'ai'
import type { Env } from '../config/project.ts'
import type { ModelSettings } from '../config/settings.ts'
import { ReplayerError } from '../system/errors.ts'
import { httpFetch } from '../system/http.ts'
import { baseUrlOf, isProvidersOwn, keyOf } from './endpoint.ts'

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
