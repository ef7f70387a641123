import { describe, expect, test } from 'vitest'
import { plainAnswer } from '../../src/transcript/transcript.ts'
import { imported } from './reading.ts'

const CARRIERS = {
  text: (text) => text,
  'openai-chat': (content) => [
    { role: 'user', content: 'Q' },
    { role: 'assistant', content },
  ],
  'pydantic-ai': (content) => [{ kind: 'response', parts: [{ part_kind: 'text', content }] }],
  atif: (message) => ({ schema_version: 'ATIF-v1.6', steps: [{ source: 'agent', message }] }),
  replayer: plainAnswer,
}

/** The answer that each format gives when the agent's closing text is `text`. A refusal is no answer. */
function answersTo(text) {
  const answers = Object.values(CARRIERS).map((carry) => {
    try {
      return imported(carry(text)).answers.at(-1)
    } catch (error) {
      if (error.name !== 'ReplayerError') throw error
      return ''
    }
  })
  return [...new Set(answers)]
}

describe('no answer', () => {
  test.each(['{}', 'null', 'undefined', 'None', '[object Object]'])('is an empty value: %j', (text) => {
    expect(answersTo(text)).toEqual([''])
  })

  test.each([
    'API Error: 529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}',
    'API Error (Request timed out.) · Retrying in 1 seconds… (attempt 1/10)\nAPI Error: Request timed out.',
    '\x1b[31m⎿  API Error: Connection error.\x1b[0m',
    '✕ [API Error: You have exhausted your daily quota on this model.]',
    'The root cause is the orders table, which\n\nAPI Error: Connection closed mid-response.',
    'Let me read the logs:\nAPI Error: 500 Internal server error',
    'API Error: 400 The request was blocked because of content filtering policy',
    "Error code: 429 - {'error': {'message': 'Rate limit reached', 'type': 'tokens'}}",
    'litellm.APIError: OpenrouterException - {"error":{"code":402}}\nRetrying in 0.2 seconds...',
    'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    run()\nopenai.APITimeoutError: Request timed out.',
    'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    run()\nKeyError: 0',
    'AI_RetryError: Failed after 3 attempts. Last error: Overloaded\n    at retry (file:///app/a.mjs:1:1)',
    'An error occurred (ThrottlingException) when calling the Converse operation: Too many tokens',
    "429 RESOURCE_EXHAUSTED. {'error': {'code': 429}}",
    '[GoogleGenerativeAI Error]: Error fetching from the model: [503 Service Unavailable]',
    '[2026-03-06T06:20:00] ERROR: stream disconnected before completion',
    'TypeError: fetch failed',
    'httpx.ConnectError: All connection attempts failed',
    'Rate limit exceeded. Try again in 20 seconds.',
    'LLM call failed: 503',
    'Error: request failed\nstatus: 429',
    'API Error: 500\nSomething went wrong on our end.',
    'Error: socket hang up',
    'HTTP 429 Too Many Requests',
    '<html>\n<head><title>502 Bad Gateway</title></head>\n<body>nginx</body>\n</html>',
    'Credit balance is too low',
    'Invalid API key · Please run /login',
    "You've hit your limit · resets 3pm",
    'Prompt is too long',
    'Agent stopped due to iteration limit or time limit.',
    '请求失败：余额不足',
    '{"error":{"message":"The server had an error","type":"server_error","param":null,"code":null}}',
    '[{"error":{"code":503,"message":"The model is overloaded.","status":"UNAVAILABLE"}}]',
    '{"error":"model not found, try pulling it first"}',
    '{"object":"error","message":"Too long","type":"BadRequestError","code":400}',
    '{"__type":"ThrottlingException","message":"Rate exceeded"}',
    '{"Error":{"Code":"ValidationException","Message":"Bad"},"ResponseMetadata":{"HTTPStatusCode":400}}',
    '{"statusCode":401,"message":"Access token is missing"}',
    '{"code":"Throttling.RateQuota","message":"Slow down","request_id":"1"}',
    '{"detail":"Not authenticated"}',
    '{"message":"Too many requests, please wait before trying again."}',
    '{"promptFeedback":{"blockReason":"SAFETY"}}',
    '{"session_id":"s","response":"","stats":{},"error":{"type":"Error","message":"Quota","code":1}}',
    '{"answer":null,"success":false,"error":"timeout"}',
    '{"answer":"Error code: 500"}',
    'event: error\ndata: {"type":"error","error":{"type":"api_error"}}',
    'Starting the agent\n{"error":{"message":"Rate limit reached","code":429}}',
  ])('is an API error: %j', (text) => {
    expect(answersTo(text)).toEqual([''])
  })

  test.each([
    '{"table":"orders","cause":"st',
    '[{"table":"orders"},',
    '```json\n{"table":"orders","rows":[1,',
    '```json\n{"table":"orders","cause":"st\n```',
    '```\n{\n  "table": "orders",\n  "sure": tr',
    'Here it is:\n\n```json\n{\n  "table": "orders"',
    'Here it is:\n```json\n',
    'Here it is:\n```json\n{"table":"ord\n```',
    'Here it is: {"table":"orders","cause',
    '<think>Hm.</think>\n{"table":"orders"',
  ])('is cut JSON: %j', (text) => {
    expect(answersTo(text)).toEqual([''])
  })

  test.each([
    '<thinking>Maybe OOM',
    '[THINK]Maybe OOM',
    '◁think▷Maybe OOM',
    '<|channel|>analysis<|message|>Maybe OOM',
    '<|channel|>analysis<|message|>Maybe OOM<|end|>',
    'analysisWe need to check OOM',
    '<think>Maybe OOM</think>',
  ])('is only reasoning: %j', (text) => {
    expect(answersTo(text)).toEqual([''])
  })

  test.each([
    'Checking.\n<tool_call>\n{"name":"logs","arguments":{}}\n</tool_call>',
    '<function=logs>\n<parameter=pod>a</parameter>\n</function>',
    '<function_calls>\n<invoke name="logs">',
    '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="logs">',
    '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>logs',
    '[TOOL_CALLS]logs[ARGS]{}',
    '<|python_tag|>logs.call(pod="a")',
    '<|channel|>commentary to=functions.logs <|constrain|>json<|message|>{}<|call|>',
    '<execute_command>\n<command>ls</command>\n</execute_command>',
    '```tool_code\nlogs(pod="a")\n```',
    'Thought: look first\nAction: logs\nAction Input: a',
    '{"name":"logs","parameters":{"pod":"a"}}',
  ])('is a call written as text, which is reported: %j', (text) => {
    expect(answersTo(text)).toEqual([''])
    expect(imported(CARRIERS['openai-chat'](text)).unread).toEqual(['a tool call written as text (round 1)'])
  })
})

test.each([
  '<THINK>OOM?</THINK>Disk.',
  '<thought>OOM?</thought>\nDisk.',
  '<seed:think>OOM?</seed:think>Disk.',
  '<thinking mode="deep">OOM? ```\n</thinking>Disk.',
  '<scratchpad>OOM?</scratchpad> Disk.',
  '[THINK]OOM?[/THINK]Disk.',
  '◁think▷OOM?◁/think▷Disk.',
  '<|START_THINKING|>OOM?<|END_THINKING|><|START_RESPONSE|>Disk.<|END_RESPONSE|>',
  '<|channel>thought\nOOM?<channel|>Disk.',
  '<|channel|>analysis<|message|>OOM?<|end|><|start|>assistant<|channel|>final<|message|>Disk.<|return|>',
  'OOM?<|end|><|start|>assistant<|channel|>final<|message|>Disk.',
  'analysisOOM, maybe.assistantfinalDisk.',
  'Thinking...\nOOM?\n...done thinking.\n\nDisk.',
  '<details type="reasoning" done="true">\n<summary>Thought</summary>\nOOM?\n</details>\nDisk.',
  '```thinking\nOOM?\n```\nDisk.',
  'Maybe OOM</thinking>Disk.',
  '<think> is it OOM? </think>\nDisk.',
  '[{"type":"thinking","thinking":"OOM?"},{"type":"text","text":"Disk."}]',
  'Disk. <think>Or OOM',
  'Disk.\n<think>Or OOM?</think>',
  '<think>OOM? <tool_call>{}</tool_call></think><think>No.</think>Disk.',
  'Thought: OOM?\nFinal Answer: Disk.',
  'Thought: OOM?\nAction: df\nAction Input: /\nObservation: OOM\nFinal Answer: Disk.',
])('only the answer is left of %j', (text) => {
  expect(answersTo(text)).toEqual(['Disk.'])
})

test.each([
  'The gateway returned API Error: 429 to every client, because its quota was halved.',
  'API Error 429 from the payments provider caused the outage.',
  'API Error: 429 is what checkout logs. The quota was halved at noon.',
  'API Error: 429\n\nThe quota was halved at noon. Raise it.',
  'API errors rose to 40% after the deploy.',
  'The quota was halved. The log says:\nAPI Error: 429 rate limit',
  'The quota was halved.\n\n```\nopenai.RateLimitError: Error code: 429\n```',
  'The quota was halved.\n\n> API Error: 429',
  'The proxy is down.\nError: connection refused',
  'Error: connection refused, caused by a stopped proxy.',
  'Error rate: 5%. Roll back.',
  'API Error: 429 responses from the bank exhausted the worker pool.',
  '{"status":"error","message":"Root cause: the disk is full"}',
  'RateLimitError: the billing worker has no backoff.\n\nAdd jitter, then redeploy.',
  'Rate limit exceeded on the payments gateway after the 12:00 deploy.',
  '503 errors came from the ingress.',
  'NullPointerException: order.customer is null in OrderService',
  '{"error":"OOMKilled","service":"cart"}',
  '{"status":"error","root_cause":"disk full"}',
  '{"error":null,"message":"The disk is full."}',
  '{"type":"error","error":{"kind":"OOM"},"root_cause":"a leak in cart"}',
  '```json\n{"cause":"disk"}\n```',
  '```json\n{"cause":"disk"}',
  'The line was cut:\n```json\n{"level":"err\n```\nSo the buffer is too small.',
  'The config is invalid:\n```json\n{"a": {"b": 1}\n```',
  'The parser fails on `{"a":` every time.',
  'The model emits <think> and </think> tags, which break the parser.',
  '<think> tags leak into replies.',
  'The reply lacks its closing </think> tag.',
  'It wraps text in <think>...</think>, which breaks the parser.',
  'The reply was:\n```\n<think>\nhm\n</think>\n```\nStrip it.',
  '模型输出了<think>标签，但没有</think>标签。',
  'The server does not parse <tool_call> tags, or `<function=logs>`.',
  'Analysis: the disk is full.\nAction: restart\nOwner: storage',
  '<analysis>The disk is full.</analysis>',
])('an answer stays whole: %j', (text) => {
  expect(answersTo(text)).toEqual([text])
})

test('an error that the client recovered from is no part of the answer', () => {
  const said = (content) => ({ role: 'assistant', content })
  expect(imported([said('API Error: 529'), said('Disk.')]).answers).toEqual(['Disk.'])
})

test.each([
  '<think>',
  'a </think> b',
  '```\n',
  '`',
  '{"a":',
  '\n{',
  ' ',
  '\n',
  'Action: a',
  '<tool_call> ',
  'Error: a\n',
  'Thought:',
])('gets through 100 kB of %j', (piece) => {
  expect(answersTo(`${piece.repeat(100_000 / piece.length)}x`)).not.toHaveLength(0)
})
