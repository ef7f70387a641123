import { generateText, streamText, tool } from 'ai'
import { expect, test, vi } from 'vitest'
import { z } from 'zod'
import { describeModelFault } from '../../src/model/model-fault.ts'
import { keyOf, openModel } from '../../src/model/open-model.ts'
import { scriptedModel, toolCalls } from '../support/model.ts'
import { serve } from '../support/server.ts'

const env = { OPENAI_API_KEY: 'openai-own', ANTHROPIC_API_KEY: 'anthropic-own', MINE: 'mine\n' }
const faultOf = async (settings) =>
  generateText({ model: await openModel(settings, env), prompt: 'Hi', maxRetries: 0 }).catch((error) =>
    describeModelFault(error, settings),
  )

test.each([
  [{ provider: 'openai' }, 'openai-own'],
  [{ provider: 'anthropic' }, 'anthropic-own'],
  [{ provider: 'openai', baseUrl: 'https://api.openai.com/v1/' }, 'openai-own'],
  [{ provider: 'openai', baseUrl: 'http://api.openai.com/v1' }, undefined],
  [{ provider: 'openai', baseUrl: 'https://model.invalid/v1' }, undefined],
  [{ provider: 'openai', baseUrl: 'https://model.invalid/v1', apiKeyEnv: 'MINE' }, 'mine'],
  [{ provider: 'openai', baseUrl: 'http://localhost/v1', apiKeyEnv: 'UNSET' }, undefined],
])('the key for %j is %s', (settings, key) => {
  expect(keyOf(settings, env)).toBe(key)
})

test('a key that is needed and unset is named', () => {
  expect(() => keyOf({ provider: 'anthropic' }, {})).toThrow('ANTHROPIC_API_KEY is not set')
  expect(() => keyOf({ provider: 'openai', apiKeyEnv: 'UNSET' }, env)).toThrow('UNSET is not set')
})

test.each(['openai', 'anthropic'])("the process's own %s key does not reach another server", async (provider) => {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
  const { settings, seen } = await scriptedModel(() => 401)
  expect(await faultOf({ ...settings, provider })).toContain('No key was sent')
  expect(JSON.stringify(seen)).not.toContain('-own')
})

test('a model streams tool calls', async () => {
  const { settings } = await scriptedModel(() => toolCalls(['look', { at: 'plan' }]))
  const tools = { look: tool({ inputSchema: z.object({ at: z.string() }) }) }
  const result = streamText({ model: await openModel(settings, env), prompt: 'Hi', tools })
  expect(await result.toolCalls).toMatchObject([{ toolName: 'look', input: { at: 'plan' } }])
})

test.each([
  [401, /HTTP 401: scripted failure\. Check that MINE/],
  [404, /name of the model.*\/v1/],
  [429, /quota/],
  [503, /server is failing/],
  [{ status: 400, error: 'the request exceeds the available context size' }, /does not fit its context/],
])('the fault %j comes with its remedy', async (reply, words) => {
  const { settings } = await scriptedModel(() => reply)
  expect(await faultOf({ ...settings, apiKeyEnv: 'MINE' })).toMatch(words)
})

test('a server that is no model, or is gone, is described', async () => {
  const { url, close } = await serve((_request, response) => response.setHeader('connection', 'close').end('<html>'))
  const settings = { provider: 'openai', baseUrl: url, model: 'test' }
  expect(await faultOf(settings)).toContain('not in the openai protocol')
  await close()
  expect(await faultOf(settings)).toContain('the connection was refused')
})
