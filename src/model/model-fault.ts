import { z } from 'zod'
import type { ModelSettings } from '../config/settings.ts'
import { retry } from '../system/deadline.ts'
import { ReplayerError } from '../system/errors.ts'
import { describeNetworkFault, retryAfterMs, wasDropped } from '../system/http.ts'
import type { Redact } from '../system/redact/redact.ts'
import { oneLine } from '../system/text/shorten.ts'
import { baseUrlOf, keyNameOf } from './open-model.ts'

const MOST_RETRIES = 3
const LONGEST_WAIT_MS = 60_000

const httpFault = z.object({
  statusCode: z.number().min(300),
  message: z.string(),
  responseBody: z.string().optional(),
  responseHeaders: z.record(z.string(), z.string()).optional(),
})
const wrongProtocol = z.object({
  name: z.enum(['AI_JSONParseError', 'AI_TypeValidationError', 'AI_InvalidResponseDataError']),
})

/** An error that came after a status of 200. Its fields are those of the HTTP error that it stands for. */
export class StreamFault extends Error {
  readonly statusCode: number
  readonly responseBody: string

  constructor(message: string, statusCode = 500, responseBody = message) {
    super(message)
    this.statusCode = statusCode
    this.responseBody = responseBody
  }
}

const errorEvent = z.object({
  message: z.string(),
  type: z.string().nullish(),
  code: z.union([z.string(), z.number()]).nullish(),
})
const EVENT_STATUSES = [
  [/rate_limit|quota/, 429],
  [/billing/, 402],
  [/authentication/, 401],
  [/permission/, 403],
  [/not_found/, 404],
  [/too_large/, 413],
  [/invalid|bad_?request|context_length/, 400],
] as const

/** The library hands on a stream's error event as the server wrote it, which is no `Error`. */
export function streamFaultOf(event: unknown): Error {
  if (event instanceof Error) return event
  const body = JSON.stringify(event)
  const { message = body, type, code } = errorEvent.safeParse(event).data ?? {}
  const named = EVENT_STATUSES.find(([words]) => words.test(`${type} ${code}`.toLowerCase()))?.[1]
  return new StreamFault(message, /^[45]\d\d$/.test(String(code)) ? Number(code) : named, body)
}

/** The library's error for a reply with a failing status, read by its shape so that the library need not be loaded. */
export function httpFaultOf(error: unknown): z.infer<typeof httpFault> | undefined {
  return httpFault.safeParse(error).data
}

export function overflowsContext(error: unknown): boolean {
  const fault = httpFaultOf(error)
  const words = /context[ _](?:length|size|window)|(?:prompt|input) is too long|too many (?:input )?tokens/i
  return !!fault && fault.statusCode !== 429 && (fault.statusCode === 413 || words.test(fault.responseBody ?? ''))
}

/** Whether another try may cure this fault. */
export function mayPass(error: unknown): boolean {
  const status = httpFaultOf(error)?.statusCode
  return status ? ([408, 409, 429].includes(status) || status >= 500) && !overflowsContext(error) : wasDropped(error)
}

interface Retries {
  mayPass(error: unknown): boolean
  /** Later waits double, unless the server names one. */
  firstWaitMs: number
  signal: AbortSignal
}

export function retryRequest<T>(request: () => Promise<T>, { mayPass, firstWaitMs, signal }: Retries): Promise<T> {
  function waitAfter(error: unknown, tries: number): number | undefined {
    const ms = retryAfterMs(httpFaultOf(error)?.responseHeaders?.['retry-after']) ?? firstWaitMs * 2 ** (tries - 1)
    return mayPass(error) && tries <= MOST_RETRIES && ms <= LONGEST_WAIT_MS ? ms : undefined
  }
  return retry(request, waitAfter, signal)
}

function remedyFor(status: number, settings: ModelSettings): string {
  const keyName = keyNameOf(settings)
  if (status === 401 || status === 403) {
    return keyName
      ? `Check that ${keyName} holds a key that may use this model.`
      : 'No key was sent. Name the variable that holds one with apiKeyEnv.'
  }
  if (status === 404 || status === 405) return 'Check the name of the model, and baseUrl, which usually ends in /v1.'
  if (status === 402 || status === 429) return "Check the account's quota, lower concurrency, or try again later."
  if (status >= 500) return 'The server is failing. Try again later, or read its log.'
  const set = (['api', 'maxOutputTokens', 'reasoningEffort'] as const).filter((key) => settings[key])
  return `Check ${['provider', ...set].join(', ')} and model.`
}

/** A failed request to a model: its cause and remedy. `redact` runs before the server's words are cut. */
export function describeModelFault(error: unknown, settings: ModelSettings, redact: Redact = (text) => text): string {
  if (error instanceof ReplayerError) return redact(error.message)
  const { origin, pathname } = baseUrlOf(settings)
  const model = redact(`The model ${settings.model} at ${origin}${pathname}`)
  const shown = (text: string): string => oneLine(redact(text), 300).replace(/\.$/, '')

  const fault = httpFaultOf(error)
  if (fault) {
    const body = fault.responseBody ?? ''
    const said = shown(
      fault.message && body.includes(fault.message.slice(0, 12)) ? fault.message : body || fault.message,
    )
    const remedy = overflowsContext(error)
      ? 'The prompt does not fit its context. Give the server a larger one, or choose another model.'
      : remedyFor(fault.statusCode, settings)
    const what = error instanceof StreamFault ? 'failed during its reply' : `answered HTTP ${fault.statusCode}`
    return `${model} ${what}${said && `: ${said}`}. ${remedy}`
  }
  if ([error, error instanceof Error && error.cause].some((cause) => wrongProtocol.safeParse(cause).success)) {
    return `${model} sent a reply that is not in the ${settings.provider} protocol. Check provider and baseUrl.`
  }
  return `${model} gave no reply: ${shown(describeNetworkFault(error))}. Check baseUrl, and that the server is running.`
}
