import { serve } from './server.ts'

// Stand-ins that refuse what each provider documents that it refuses. A reply is { text, calls: [[name, arguments]], usage }.
// It may end in `error` (an event), `cut` (the output limit), `ends` (nothing more) or `drops` (a lost connection).

async function standIn(replies, settings, answer) {
  const server = await serve((request, response) => {
    const reply = replies[0]
    const events = answer(request, reply, server.seen.length)
    if (typeof events === 'string')
      return response.json(400, { error: { type: 'invalid_request_error', message: events } })
    if (replies.length > 1) replies.shift()
    const data = events
      .flat()
      .filter(Boolean)
      .map((event) => `data: ${JSON.stringify(event)}\n\n`)
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    if (reply.drops) response.write(data.join(''), () => setTimeout(() => response.destroy(), 50))
    else response.end(data.join(''))
  })
  return { ...server, settings: { ...settings, baseUrl: `${server.url}/v1` } }
}

const finishes = ({ error, ends, drops }) => !error && !ends && !drops

/** OpenAI behind a gateway: tools only through the Responses API, which here stores nothing. */
export const openai = (replies, model = 'gpt-5.6') =>
  standIn(replies, { provider: 'openai', model }, ({ path, body }, reply, number) => {
    if (!path.startsWith('/v1/responses'))
      return 'Function tools are not supported in /v1/chat/completions. Use /v1/responses.'
    const types = body.input.map(({ type }) => type)
    if (body.store !== false || types.includes('item_reference')) return 'This organisation stores no responses.'
    if (body.input.some((item) => item.type === 'reasoning' && item.encrypted_content !== `sealed ${item.id}`))
      return 'Item not found.'
    if (body.input.some((item, at) => item.id?.startsWith('fc_') && !types.slice(0, at).includes('reasoning')))
      return 'A call lacks its reasoning.'

    const { text, calls = [], error, cut, usage = { input_tokens: 1, output_tokens: 1 } } = reply
    const item = (fields, between = []) => [
      { type: 'response.output_item.added', output_index: 0, item: fields },
      ...between,
      { type: 'response.output_item.done', output_index: 0, item: fields },
    ]
    const sealed = body.include?.includes('reasoning.encrypted_content') ? `sealed rs_${number}` : null
    return [
      { type: 'response.created', response: { id: `resp_${number}`, created_at: 1, model } },
      item({ type: 'reasoning', id: `rs_${number}`, encrypted_content: sealed, summary: [] }),
      text &&
        item({ type: 'message', id: 'msg' }, [
          { type: 'response.output_text.delta', item_id: 'msg', output_index: 0, delta: text },
        ]),
      ...calls.map(([name, input], at) =>
        item({
          type: 'function_call',
          id: `fc_${number}_${at}`,
          call_id: `c${number}_${at}`,
          name,
          arguments: JSON.stringify(input),
          status: 'completed',
        }),
      ),
      error && { type: 'error', sequence_number: 9, error: { ...error, code: error.type, param: null } },
      finishes(reply) && {
        type: cut ? 'response.incomplete' : 'response.completed',
        response: { usage, incomplete_details: cut ? { reason: 'max_output_tokens' } : null },
      },
    ]
  })

export const anthropic = (replies) =>
  standIn(replies, { provider: 'anthropic', model: 'claude-test' }, ({ body }, reply, number) => {
    if (JSON.stringify(body).split('"cache_control"').length > 5) return 'At most 4 blocks may have cache_control.'
    const { text, calls = [], error, cut, usage = { input_tokens: 1 } } = reply
    const block = (index, content_block, delta) => [
      { type: 'content_block_start', index, content_block },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ]
    const stop_reason = cut ? 'max_tokens' : calls.length ? 'tool_use' : 'end_turn'
    return [
      { type: 'message_start', message: { id: `msg_${number}`, role: 'assistant', usage } },
      text && block(0, { type: 'text', text: '' }, { type: 'text_delta', text }),
      ...calls.map(([name, input], at) =>
        block(
          at + 1,
          { type: 'tool_use', id: `toolu_${number}_${at}`, name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        ),
      ),
      error && { type: 'error', error },
      finishes(reply) && [
        { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 1 } },
        { type: 'message_stop' },
      ],
    ]
  })

/** Gemini 3 over Chat Completions. It signs a reply's first call. Stricter than Google, it wants earlier rounds' signatures too. */
export const gemini = (replies) =>
  standIn(replies, { provider: 'openai', model: 'gemini-3-pro' }, ({ body }, reply, number) => {
    const signed = (call) => ({ google: { thought_signature: `signed ${call.arguments}` } })
    for (const [at, { tool_calls: [first] = [] }] of body.messages.entries()) {
      if (!first) continue
      if (JSON.stringify(first.extra_content) !== JSON.stringify(signed(first.function)))
        return 'A call lacks its thought_signature.'
      if (body.messages[at - 1].role === 'assistant') return 'A call must follow a user turn or a result.'
    }
    const { text, calls = [], error, cut, usage } = reply
    const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] })
    return [
      text && chunk({ content: text }),
      ...calls.map(([name, input], index) => {
        const call = { name, arguments: JSON.stringify(input) }
        const extra_content = index ? undefined : signed(call)
        return chunk({
          tool_calls: [{ index, id: `c${number}_${index}`, type: 'function', function: call, extra_content }],
        })
      }),
      error && { error },
      finishes(reply) && { ...chunk({}, cut ? 'length' : 'stop'), usage },
    ]
  })
