import type { LanguageModel, wrapLanguageModel } from 'ai'
import type { Env } from '../config/project.ts'
import type { ModelSettings } from '../config/settings.ts'
import { ReplayerError } from '../system/errors.ts'
import { httpFetch, isLoopback } from '../system/http.ts'
import { responsesMiddleware } from './responses-middleware.ts'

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

/** OpenAI's reasoning models refuse `max_tokens`, while many compatible servers know nothing else. */
function withCompletionTokens({ max_tokens, ...body }: Record<string, unknown>): Record<string, unknown> {
  return { ...body, max_completion_tokens: max_tokens }
}

type Model = ReturnType<typeof wrapLanguageModel>
type Defaults = Parameters<Model['doStream']>[0]['providerOptions']

async function withSettings(
  model: Model,
  { maxOutputTokens }: ModelSettings,
  providerOptions: Defaults,
): Promise<Model> {
  const { defaultSettingsMiddleware, wrapLanguageModel } = await import('ai')
  const middleware = defaultSettingsMiddleware({ settings: { maxOutputTokens, providerOptions } })
  return wrapLanguageModel({ model, middleware })
}

/** Given no key, the SDK would take the provider's usual one from the process and send it to whatever host this is. */
const NO_KEY = 'none'

async function anthropicModel(settings: ModelSettings, url: URL, apiKey = NO_KEY): Promise<Model> {
  const { api, reasoningEffort: effort } = settings
  if (api) throw new ReplayerError(`api: ${api} is one of OpenAI's APIs. Remove it, or set provider: openai.`)
  if (effort === 'none' || effort === 'minimal') {
    throw new ReplayerError(`Anthropic has no reasoningEffort: ${effort}. Its lowest is low.`)
  }
  const { createAnthropic } = await import('@ai-sdk/anthropic')
  const provider = createAnthropic({ baseURL: url.origin + url.pathname, apiKey, fetch: httpFetch })
  return withSettings(provider(settings.model), settings, { anthropic: { effort } })
}

/** `reasons` is for a model whose name, such as a deployment's, does not tell the SDK to ask for its reasoning. */
async function responsesModel(settings: ModelSettings, url: URL, apiKey = NO_KEY, reasons = false): Promise<Model> {
  const { createOpenAI } = await import('@ai-sdk/openai')
  const { reasoningEffort } = settings
  const provider = createOpenAI({
    baseURL: url.origin + url.pathname,
    apiKey,
    fetch: (address, init) => httpFetch(`${address}${url.search}`, init),
  })
  const forceReasoning = reasons || reasoningEffort ? true : undefined
  // With nothing stored, the reasoning comes back encrypted, and goes out again with the next request.
  const openai = { store: false, reasoningEffort, forceReasoning }
  const { wrapLanguageModel } = await import('ai')
  const model = wrapLanguageModel({ model: provider.responses(settings.model), middleware: responsesMiddleware })
  return withSettings(model, settings, { openai })
}

async function chatModel(settings: ModelSettings, url: URL, apiKey?: string): Promise<Model> {
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible')
  const provider = createOpenAICompatible({
    // The SDK files a thought signature under this name, and sends back only those that are under `google`.
    name: 'google',
    baseURL: url.origin + url.pathname,
    apiKey,
    queryParams: url.search ? Object.fromEntries(url.searchParams) : undefined,
    fetch: httpFetch,
    includeUsage: true,
    supportsStructuredOutputs: true,
    transformRequestBody: isProvidersOwn(settings) ? withCompletionTokens : undefined,
  })
  const openaiCompatible = { reasoningEffort: settings.reasoningEffort }
  return withSettings(provider(settings.model), settings, { openaiCompatible })
}

/** Chat Completions, until a gateway in front of an OpenAI model refuses a request that only the Responses API takes. */
async function chatOrResponsesModel(settings: ModelSettings, url: URL, apiKey?: string): Promise<Model> {
  const { APICallError, wrapLanguageModel } = await import('ai')
  const chat = await chatModel(settings, url, apiKey)
  let responses: Model | undefined
  async function send<Reply>(request: (model: Model) => PromiseLike<Reply>): Promise<Reply> {
    if (responses) return request(responses)
    try {
      return await request(chat)
    } catch (error) {
      const isRefusal = APICallError.isInstance(error) && [400, 404].includes(error.statusCode ?? 0)
      if (!isRefusal || !/v1\/responses|Responses API|use 'max_completion_tokens'/i.test(error.responseBody ?? ''))
        throw error
      responses = await responsesModel(settings, url, apiKey, true)
      return request(responses)
    }
  }
  return wrapLanguageModel({
    model: chat,
    middleware: {
      specificationVersion: 'v3',
      wrapGenerate: ({ params }) => send((model) => model.doGenerate(params)),
      wrapStream: ({ params }) => send((model) => model.doStream(params)),
    },
  })
}

/** The model that the settings name. Nothing is sent yet, and nothing is read from `process.env`. */
export async function openModel(settings: ModelSettings, env: Env): Promise<LanguageModel> {
  const url = baseUrlOf(settings)
  if (url.username || url.password) {
    throw new ReplayerError('baseUrl holds a user name or password. Remove it, and name a key with apiKeyEnv.')
  }
  const apiKey = keyOf(settings, env)
  // The library would print its notes on each model's abilities among the test results.
  globalThis.AI_SDK_LOG_WARNINGS ??= false

  if (settings.provider === 'anthropic') return anthropicModel(settings, url, apiKey)
  if (settings.api === 'chat-completions') return chatModel(settings, url, apiKey)
  if (settings.api === 'responses' || isProvidersOwn(settings)) return responsesModel(settings, url, apiKey)
  return chatOrResponsesModel(settings, url, apiKey)
}
