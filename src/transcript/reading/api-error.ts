import { stripVTControlCharacters } from 'node:util'
import type { Json } from '../transcript.ts'
import { unfenced } from './json-text.ts'
import { fieldsOf, isFields, unpack, withSnakeKeys } from './rows.ts'

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i')

/** What stands before a client's message on its line: a symbol, a bracket, a time. */
const DECORATION = /^(?:\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]? )?(?:\p{So}\uFE0F? {0,3}){0,3}\[?/u

/** Openings that only a model's client or SDK writes. */
const CLIENT_ERROR = anyOf(
  /^(?:(?:error|failed to authenticate)[:.] )?(?:(?:openai|anthropic|claude|gemini|llm|model|provider) )?API (?:error|(?:call|request) failed)(?:$|:| \(| after \d| \d{3}(?:$|:| [-{]))/,
  /^(?:error: )?(?:openai|anthropic|litellm|groq|ollama|cohere|mistralai|pydantic_ai|google\.(?:genai|api_core))\.[\w.]+(?::|\()/,
  /^(?:error: )?(?:AI_\w+|API(?:Connection|Status|Timeout|Call)|RateLimit|Overloaded|ModelHTTP|ContextWindowExceeded|GoogleGenerativeAI\w*) ?Error(?:[:(\]]| \[)/,
  /^(?:error: )?Error code: [45]\d\d\b/,
  /^(?:error: )?(?:[\w.]+: )?An error occurred \(\w+\) when calling the (?:Converse|InvokeModel)/,
  /^(?:error: )?(?:stream (?:error: |disconnected before completion)|exceeded retry limit|reached max turns)/,
  /^Error (?:when talking to|communicating with|calling) (?:the )?(?:gemini|openai|anthropic|model|llm)/,
  /^(?:error: )?(?:You(?:'|’)ve (?:hit|reached) your (?:\w+ )?limit|You exceeded your current quota|Claude (?:AI )?usage limit reached|(?:\d+-hour|weekly|session) limit reached|(?:Your )?credit balance is too low)/,
  /^(?:Invalid API key|Not logged in|OAuth token \w+) · /,
  /^(?:Agent stopped due to (?:max )?iteration|Sorry, need more steps to process this request|Max turns \(\d+\) exceeded)/,
)

/** Openings of any failed program. A diagnosis may end by quoting one, so they count only as the whole text. */
const ANY_ERROR = anyOf(
  /^(?:(?:fatal|unexpected|request|http|server|connection|network) )?error(?: \d{3})?[:：\]]|^(?:错误|请求失败|调用失败)[:：]/,
  /^(?:an? (?:unexpected )?error occurred|(?:sorry, )?I encountered an error)(?::| \(|\.?$| while (?:processing|generating))/,
  /^Traceback \(most recent call last\):$/,
  /^(?:HTTP(?:\/[\d.]+)? )?[45]\d\d:? (?:\{|status code|[A-Z_]+\. \{|(?:too many requests|unauthorized|forbidden|bad (?:request|gateway)|internal server error|service unavailable|gateway time-?out|overloaded)\.?$)/,
  /^(?:execution error|request timed out|prompt is too long|overloaded|(?:rate limit|quota) (?:exceeded|reached)|too many requests|invalid api key|internal server error|service unavailable)(?:\.?$|\. Please |: \d| for \S+ in organization)/,
  /^(?:Incorrect API key provided|This model's maximum context length is|The (?:model is overloaded\. Please|server had an error)|Request failed with status code [45]\d\d)/,
  /^[\w.]*(?:Error|Exception|Exhausted): .{0,80}(?:error code: \d|\b[45]\d\d (?:\{|(?:client|server) error|status code)|fetch failed|api[ -]key|too many (?:requests|tokens)|rate exceeded|request timed out)/,
  /^upstream connect error or disconnect|^\{'(?:type': 'error', ')?error': \{'(?:message|code|type)'/,
)

/** A failed request in a script's own words. A diagnosis may open so too, so they count only in a short text. */
const FAILED_REQUEST = anyOf(
  /^(?:[\w.]*(?:Error|Exception)|API error|error \d{3}|(?:llm|model|api|request)(?: call| request)? failed|curl|API ?错误)(?:[:：]|(?<=\d) ).{0,120}?(?:\b[45]\d\d\b|connection|timed? ?out|rate.?limit|quota|overloaded|retries)/,
  /^[45]\d\d (?:too many requests|unauthorized|bad gateway|service unavailable):|^error: .*\n/,
  /^[^.\n]{0,60}\. (?:please )?try again (?:later|in \d)/,
)
const SHORT = 300

/** What follows an error's first line: its stack, its JSON, and advice. */
const TRAILER =
  /^(?:$|\s|[{}[\]]|[\w.]+(?:Error|Exception)\b|(?:retrying|please|try again|for more information|request[ _]id|during handling|the above exception|give feedback|litellm\.info|node\.js v)\b)/i

/** An error states a failure. Only an author goes on to explain it. */
const EXPLAINS =
  /\b(?:root cause|the cause|caused|because|means|shows?|indicates?|explains?|(?:is|was) (?:what|why|the symptom)|in the (?:\S+ )?logs?|(?:comes?|came) from|the fix|recommend\w*|led to|triggered|(?:was|were) (?:returned|logged) by|\d{3} (?:responses|errors))\b|, so the |根因|原因|因为|导致|说明|建议/i

/** Whether an agent's closing text is the failure of its model or client, and not words about a failure. */
export function isApiError(source: string): boolean {
  const text = stripVTControlCharacters(source).trim()
  if (isErrorEnvelope(unpack(unfenced(text).replace(/^(?:event: error\n)?data: /, '')))) return true
  if (/^<(?:!doctype )?html[\s\S]{0,500}<title>[^<]{0,80}\b[45]\d\d\b/i.test(text)) return true
  if (!text.includes('\n\n') && CLIENT_ERROR.test(opening(text)) && !explains(text)) return true
  if (
    !text.includes('\n\n') &&
    text.length <= SHORT &&
    FAILED_REQUEST.test(text.replace(/^\*\*(.{1,20})\*\*/, '$1')) &&
    !explains(text)
  )
    return true
  const lines = text.split('\n')
  const json = lines.findLastIndex((line) => line.startsWith('{'))
  if (json > 0 && !isQuoted(lines, json) && isErrorEnvelope(unpack(lines.slice(json).join('\n')))) return true
  for (let i = lines.length - 1; i >= 0; i--) {
    const line = lines[i] ?? ''
    const fromClient = CLIENT_ERROR.test(opening(line))
    const opens = fromClient || ANY_ERROR.test(opening(line))
    if ((!opens && !TRAILER.test(line)) || explains(line)) return false
    if (opens && (i === 0 || (fromClient && !isQuoted(lines, i)))) return true
  }
  return false
}

function opening(text: string): string {
  return (text.slice(0, 500).split('\n', 1)[0] ?? '').replace(DECORATION, '')
}

/** The error's own JSON, and its reason for refusing this very request. */
const OWN_WORDS = /\{.*\}|^ +["'[].*|\b(?:request|prompt|response|output) (?:was|is) \w+ because/gm

function explains(text: string): boolean {
  return EXPLAINS.test(text.slice(0, 5000).replace(OWN_WORDS, ''))
}

/** "The log says:" introduces a quote. "Let me read the log:" announces a call. */
function isQuoted(lines: string[], at: number): boolean {
  const last =
    lines
      .slice(Math.max(0, at - 3), at)
      .findLast((line) => line.trim())
      ?.trim() ?? ''
  return /[:：]\**$|^#|^```\w/.test(last) && !/\b(?:let me|let's|I(?:'ll| will))\b/i.test(last)
}

/** All that providers, gateways and wrapper scripts put beside an error. An answer has fields of its own. */
const ENVELOPE_KEY =
  /^(?:errors?|(?:error_?)?(?:message|msg|code|type|status|details?|description)|(?:http_)?status_(?:code|msg|text)|__type|object|param|name|title|instance|(?:request|session|trace|user|event|activity)_?id|id|jsonrpc|success|ok|is_error|retry\w*|is_retryable|model|provider\w*|system_fingerprint|fault|\w+_ms|usage|stats|(?:response_)?metadata|\$metadata|headers|timestamp|created|stack(?:_trace)?|traceback|(?:duration|elapsed)\w*|exit_code|sequence_number|attempts?|url|docs?(?:umentation)?(?:_url)?|hint|reasons?_code|latency\w*|(?:total_)?cost\w*)$/

const isEmpty = (value: Json): boolean => !value || (typeof value === 'object' && !Object.keys(value).length)

function isErrorEnvelope(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.length === 1 && isFields(value[0]) && isErrorEnvelope(value[0])
  if (!isFields(value)) return false
  if (fieldsOf(value.promptFeedback).blockReason || fieldsOf(value.base_resp).status_code) return true
  const all = withSnakeKeys(value)
  const filled = Object.keys(all).filter((key) => !isEmpty(all[key] ?? null))
  const own = filled.filter((key) => !ENVELOPE_KEY.test(key))
  const says = (key: string): boolean => {
    const field = all[key]
    return typeof field === 'string' && isApiError(field)
  }
  if (own.length)
    return (
      own.length === 1 && /^(?:answer|result|response|output|text|content|body)$/.test(own[0] ?? '') && own.every(says)
    )
  return (
    filled.some((key) => /^(?:errors?|error_?(?:message|msg|code)|is_error|__type|fault)$/.test(key)) ||
    ([all.type, all.object, all.status].includes('error') && !EXPLAINS.test(JSON.stringify(all))) ||
    all.success === false ||
    [all.status, all.status_code, all.code].some((code) =>
      /^[45]\d\d$/.test(typeof code === 'object' ? '' : `${code}`),
    ) ||
    (filled.includes('code') && filled.includes('request_id')) ||
    (filled.length === 1 && filled[0] === 'detail') ||
    (typeof all.message === 'string' &&
      (says('message') ||
        /^(?:too many (?:requests|tokens)|unauthorized|forbidden|invalid api|the security token)/i.test(all.message)))
  )
}
