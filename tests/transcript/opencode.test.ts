import fs from 'node:fs'
import { expect, test } from 'vitest'
import { isTool } from '../../src/rubric/calls/tool-name.ts'
import { withServerNames } from '../../src/transcript/reading/opencode-part.ts'
import { skillsLoadedIn } from '../../src/transcript/skill-loads.ts'
import { breaksOff, callsOf } from '../../src/transcript/transcript.ts'
import { project } from '../support/project.ts'
import { capture, linesOf, pathOf } from './captures.ts'

const exported = (scene) => JSON.parse(fs.readFileSync(pathOf(`opencode/${scene}/session.json`), 'utf8'))
const session = (scene) => capture([exported(scene)])
const stream = (scene) => capture(`opencode/${scene}/stream`)

test.each([
  ['rounds', ['/triage INC-7 [] A lock.', 'Look at the statistics. [bash] Stale statistics.']],
  ['compaction', ['Why is it slow? [bash] Stale statistics.']],
  ['late-compaction', ['Why is it slow? [] A lock.', 'Look at the statistics. [] Stale statistics.']],
  ['step-limit', ['Why is it slow? [bash]']],
  ['token-limit', ['Why is it slow? []']],
  ['rejected', ['Why is it slow? [bash:error]']],
  ['refused', ['Why is it slow? [bash]']],
  ['killed', ['Why is it slow? [bash]']],
])('the session and the stream of %s tell one story', (scene, story) => {
  expect([session(scene).story, session(scene).unread]).toEqual([story, undefined])
  expect([stream(scene).story, stream(scene).unread]).toEqual([
    story.map((line) => line.replace(/^[^[]*/, '')),
    undefined,
  ])
})

test.each([session, stream])('a call fails by its exit code, a denial, a timeout or an unknown name', (read) => {
  const transcript = read('tools')
  const succeeded = transcript.calls.filter(({ status }) => status === 'ok').map((call) => call.arguments)
  expect(succeeded).toMatchObject([{ command: 'cat plan.txt' }, { name: 'plans' }])
  expect(transcript.calls.map(({ name }) => name)).toContain('no_such_tool')
  expect(skillsLoadedIn(transcript)).toEqual(['plans'])
  expect(transcript.usage).toMatchObject({ inputTokens: 800, outputTokens: 80, cost: 0.0036 })
})

test.each(['tools', 'compaction', 'subagent'])('no start of the stream of %s has an answer', (scene) => {
  const lines = linesOf(`opencode/${scene}/stream`)
  for (let end = 1; end < lines.length; end++) expect(breaksOff(capture(lines.slice(0, end))), `${end}`).toBe(true)
})

test("a subagent's calls and tokens come from the export beside the session, and are missed without it", async () => {
  for (const read of [session, stream]) expect(read('subagent').unread).toEqual([expect.stringContaining('subagent')])
  const p = project()
  await p.cli(['import', pathOf('opencode/subagent'), '--case', 'A'])
  expect(Object.keys(p.tree('fixtures'))).toEqual(['fixtures/A/trial-1.json'])
  expect(p.read('fixtures/A/trial-1.json')).toMatch(/"inputTokens": 400[\s\S]*cat plan.txt[\s\S]*"subagent": true/)
})

test('what was undone loses its words and keeps its calls, and a slash command loads its skill', () => {
  const undone = exported('rounds')
  undone.info.revert = { messageID: undone.messages[2].info.id }
  expect(capture([undone])).toMatchObject({ story: ['/triage INC-7 [bash] A lock.'], skillsInjected: ['triage'] })
})

test("a listed server's tool fits its short name", () => {
  const lines = JSON.parse(JSON.stringify(linesOf('opencode-run-json')).replaceAll('db_', 'shop_eu_'))
  const [{ name }] = callsOf(withServerNames(capture(lines), ['shop', 'shop.eu']).rounds)
  expect([name, isTool(name, 'slowquery')]).toEqual(['mcp__shop.eu__slowquery', true])
})
