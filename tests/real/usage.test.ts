import { expect, test } from 'vitest'
import { CLIENTS, team } from './clients.ts'

test.for(Object.keys(CLIENTS))('%s counts each request once, over two follow-ups', async (type) => {
  const p = await team(type, () => 'A lock.', { settings: { followUps: 2 } })
  const { output } = await p.cli(['record', 'A'])
  expect(p.model.seen, output).toHaveLength(3)
  const { usage } = JSON.parse(p.read('fixtures/A/trial-1.json')).transcript
  expect(usage).toMatchObject({ inputTokens: 300, outputTokens: 30, seconds: expect.any(Number) })
})
