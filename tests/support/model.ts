import { serve } from './server.ts'

let callCount = 0

/** A message that calls tools. A call is [name, arguments]. */
export const toolCalls = (...calls) => ({
  tool_calls: calls.map(([name, args = {}]) => ({
    id: `call_${++callCount}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  })),
})

/** A judge's reply. An entry is [verdict, quote], and they are numbered in order. */
export const verdicts = (...entries) =>
  JSON.stringify({
    verdicts: entries.map(([verdict, quote = ''], index) => ({ item: index + 1, reason: 'Because.', quote, verdict })),
  })

/** The items that a judge's prompt asks about. */
export const itemsIn = (prompt) =>
  Array.from(prompt.slice(prompt.lastIndexOf('\nItems:\n')).matchAll(/^\d+\. (.*)$/gm), (match) => match[1])

/**
 * An OpenAI-compatible endpoint. `reply(body)` gives the text, a message ({ content, tool_calls }, with `finish_reason`
 * and `usage` if they matter), an HTTP status, or { status, error, headers }. `settings` are the model keys that reach it.
 */
export async function scriptedModel(reply) {
  const server = await serve(async ({ path, body }, response) => {
    if (path.endsWith('/models')) return response.json(200, { object: 'list', data: [{ id: 'test', object: 'model' }] })
    const given = await reply(body)
    const scripted = { number: { status: given }, string: { content: given } }[typeof given] ?? given
    const { status, error = 'scripted failure', headers = { 'retry-after': '0' } } = scripted
    if (status) return response.json(status, { error: { message: error } }, headers)

    const {
      finish_reason = scripted.tool_calls ? 'tool_calls' : 'stop',
      usage = { prompt_tokens: 1, completion_tokens: 1 },
      ...fields
    } = scripted
    const message = { role: 'assistant', content: null, ...fields }
    const completion = (choice) => ({ id: 'c', created: 1, model: body.model, choices: [{ index: 0, ...choice }] })
    if (!body.stream) return response.json(200, { ...completion({ message, finish_reason }), usage })

    const delta = { ...message, tool_calls: message.tool_calls?.map((call, index) => ({ index, ...call })) }
    const events = [completion({ delta }), { ...completion({ delta: {}, finish_reason }), usage }]
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(`${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')}data: [DONE]\n\n`)
  })
  return {
    ...server,
    settings: { provider: 'openai', baseUrl: `${server.url}/v1`, model: 'test' },
    /** The last message of each request. */
    prompts: () => server.seen.flatMap(({ body }) => body.messages?.at(-1).content ?? []),
  }
}
