import http from 'node:http'

// This file imports nothing from vitest, since scripts/capture-clients.mjs runs it too.

const USAGE = { input_tokens: 100, output_tokens: 10 }

const flat = (content) => (typeof content === 'string' ? content : (content ?? []).map(({ text }) => text).join('\n'))

/** Each API says what a request holds, and spells a reply as a list of events. */
const APIS = {
  ':streamGenerateContent': {
    read({ tools = [], contents }) {
      const sent = contents.filter(({ role }) => role === 'user').flatMap(({ parts }) => parts)
      return {
        tools: tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
        messages: sent.flatMap(({ text }) => text ?? []),
        results: sent.flatMap(({ functionResponse: one }) => (one ? (one.response.output ?? one.response.error) : [])),
      }
    },
    events({ thinking, text = '', calls = [], cut, stall, tokens = USAGE.input_tokens }) {
      const parts = [
        ...(thinking ? [{ thought: true, text: thinking }] : []),
        ...(text.match(/\S+\s*/g) ?? []).map((word) => ({ text: word })),
        ...calls.map(([name, args]) => ({ functionCall: { name, args } })),
      ]
      const usageMetadata = { promptTokenCount: tokens, candidatesTokenCount: 10, totalTokenCount: tokens + 10 }
      const chunks = parts.map((part) => ({ candidates: [{ content: { role: 'model', parts: [part] } }] }))
      if (stall) return [...chunks, { type: 'message_delta' }]
      const last = { ...chunks.pop()?.candidates[0], finishReason: cut ? 'MAX_TOKENS' : 'STOP' }
      return [...chunks, { candidates: [last], usageMetadata }]
    },
  },
  '/v1/messages': {
    read: ({ tools = [], messages }) => ({
      tools: tools.map(({ name }) => name),
      messages: messages.filter(({ role }) => role === 'user').map(({ content }) => flat(content)),
      results: messages
        .flatMap(({ content }) => content)
        .filter(({ type }) => type === 'tool_result')
        .map(({ content }) => flat(content)),
    }),
    events({ thinking, text, calls = [], cut }, id, { model }) {
      const blocks = [
        thinking && [
          { type: 'thinking', thinking: '', signature: 'c2lnbmVk' },
          { type: 'thinking_delta', thinking },
        ],
        text && [
          { type: 'text', text: '' },
          { type: 'text_delta', text },
        ],
        ...calls.map(([name, input], i) => [
          { type: 'tool_use', id: `toolu_${id}_${i}`, name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        ]),
      ].filter(Boolean)
      const stop_reason = cut ? 'max_tokens' : calls.length ? 'tool_use' : 'end_turn'
      const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], stop_reason: null }
      return [
        { type: 'message_start', message: { ...message, usage: USAGE } },
        ...blocks.flatMap(([content_block, delta], index) => [
          { type: 'content_block_start', index, content_block },
          { type: 'content_block_delta', index, delta },
          { type: 'content_block_stop', index },
        ]),
        { type: 'message_delta', delta: { stop_reason }, usage: USAGE },
        { type: 'message_stop' },
      ]
    },
  },
  '/v1/responses': {
    read: ({ tools = [], input }) => ({
      tools: [...tools, ...input.flatMap((item) => item.tools ?? [])]
        .flatMap((tool) => tool.tools ?? [tool])
        .map(({ name, type }) => name ?? type),
      messages: input.filter(({ role }) => role === 'user').map(({ content }) => flat(content)),
      results: input.filter(({ type }) => type?.endsWith('_output')).map(({ output }) => flat(output)),
    }),
    events({ thinking, text, calls = [], cut, tokens = USAGE.input_tokens }, id) {
      const phase = calls.length ? 'commentary' : 'final_answer'
      const items = [
        thinking && { type: 'reasoning', id: `rs_${id}`, summary: [{ type: 'summary_text', text: thinking }] },
        text && {
          type: 'message',
          id: `msg_${id}`,
          role: 'assistant',
          phase,
          content: [{ type: 'output_text', text }],
        },
        ...calls.map(([name, input, namespace], i) => ({
          call_id: `call_${id}_${i}`,
          name,
          namespace,
          ...(typeof input === 'string'
            ? { type: 'custom_tool_call', input }
            : { type: 'function_call', arguments: JSON.stringify(input) }),
        })),
      ].filter(Boolean)
      const response = { id: `resp_${id}`, usage: { ...USAGE, input_tokens: tokens, total_tokens: tokens + 10 } }
      return [
        { type: 'response.created', response: { id: response.id } },
        ...items.map((item) => ({ type: 'response.output_item.done', item })),
        cut
          ? {
              type: 'response.incomplete',
              response: { ...response, incomplete_details: { reason: 'max_output_tokens' } },
            }
          : { type: 'response.completed', response },
      ]
    },
  },
}

/**
 * A model for real clients, on loopback: Anthropic's Messages, OpenAI's Responses and Gemini, streamed. Close it when done.
 *
 * `reply({ tools, messages, results, body })` is given the names of the tools on offer, the user's messages and the
 * results of the calls so far. It returns, or resolves to, the answer's text or an object of:
 * - `thinking`, `text`, and `calls`, each `[name, input, namespace]`. A string is the input of a custom tool.
 * - `cut`, to stop at the token limit; `stall`, to send the content and then never finish.
 * - `tokens`, the size of the context that Responses reports.
 * - `status` and `error`, to refuse the request.
 */
export async function clientModel(reply) {
  const seen = []
  const server = http.createServer(async (request, response) => {
    const api = request.method === 'POST' && APIS[request.url.split('?')[0].replace(/.*:(?:streamG|g)/, ':streamG')]
    if (!api) return response.writeHead(404).end()
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString())
    const asked = { ...api.read(body), body, headers: request.headers }
    const id = seen.push(asked)
    const given = await reply(asked)
    const scripted = typeof given === 'string' ? { text: given } : given
    if (scripted.status) {
      const error = { type: 'invalid_request_error', message: scripted.error ?? 'scripted failure' }
      response.writeHead(scripted.status, { 'content-type': 'application/json' })
      return response.end(JSON.stringify({ type: 'error', error }))
    }
    if (request.url.includes(':generateContent')) {
      const whole = {
        candidates: [{ content: { role: 'model', parts: [{ text: scripted.text }] }, finishReason: 'STOP' }],
      }
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(whole))
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    for (const event of api.events(scripted, id, body)) {
      if (scripted.stall && /^(?:message_delta|response\.completed)$/.test(event.type)) return
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`)
    }
    response.end()
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    seen,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  }
}
