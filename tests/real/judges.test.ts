import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { put } from '../support/project.ts'
import { CLIENTS, KEY, team } from './clients.ts'

const ANSWER = 'The root cause is an expired certificate on the gateway.'
const met = { item: 1, kinds: ['says'], reason: 'Stated.', quotes: [ANSWER], verdict: 'met' }
const GRADE = { REPLAYER_MODE: 'grade' }

describe.for(['claude-code', 'codex'])('the %s judge', (type) => {
  async function judged(reply, keys = {}) {
    const p = await team(type, reply, { items: ['Blames the certificate'] })
    const { target } = CLIENTS[type].connect(p.model.url)
    p.write({ 'replayer.yaml': { judge: { type, ...target, ...keys } } })
    return p
  }

  test.for([undefined, 'gpt-5.5', 'unlisted'])(
    'offers no tool, and sends only the prompt (model %s)',
    async (model) => {
      const p = await judged(() => JSON.stringify({ verdicts: [met] }), { model })
      p.write({ 'CLAUDE.md': 'PRIVATE', 'AGENTS.md': 'PRIVATE' })
      put(p.home, { '.claude/CLAUDE.md': 'PRIVATE', '.codex/AGENTS.md': 'PRIVATE' })
      await p.import({ 'A.txt': `${ANSWER} See @${p.outside('notes.txt', 'PRIVATE')} for more.` })
      const run = await p.vitest([], GRADE)
      expect(run.outcomes('A'), run.output).toEqual(['pass'])
      expect(run.output).toContain('judge: 1 call, 100 tokens in, 10 out')
      expect(p.model.seen.map(({ tools }) => tools)).toEqual([[]])
      expect(p.sent()).not.toMatch(/PRIVATE|crashloop/)
      const [{ body, messages }] = p.model.seen
      if (model) expect(body.model).toBe(model)
      const added = Buffer.byteLength(JSON.stringify(body)) - Buffer.byteLength(JSON.stringify(messages.at(-1)))
      console.log(`${type} adds ${added} bytes to the prompt`)
      expect(added).toBeLessThan(4000)
      expect(fs.readdirSync(p.home, { recursive: true })).toHaveLength(4)
      expect((await p.replay()).outcomes('A')).toEqual(['pass'])
      expect(p.model.seen).toHaveLength(1)
    },
  )

  test('passes doctor, which gives a refusal in the client’s words', async () => {
    let reply = JSON.stringify({ verdicts: [met, { item: 2, kinds: ['says'], reason: 'No.', verdict: 'unmet' }] })
    const p = await judged(() => reply)
    await p.import({ 'A.txt': ANSWER })
    expect((await p.cli(['doctor'])).stdout).toMatch(/ok +The judge .* passes a plain statement/)
    reply = { status: 400, error: `No credit is left for ${KEY}.` }
    const { stdout } = await p.cli(['doctor'])
    expect(stdout).toMatch(/problem +The judge .*No credit is left/)
    expect(stdout).not.toContain(KEY)
    expect((await p.replay(GRADE)).outcomes('A')).toEqual(['error'])
  })
})
