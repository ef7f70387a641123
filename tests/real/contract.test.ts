// What every client target promises. A client is slow to start, so each run is asked many things.
import { describe, expect, test } from 'vitest'
import { put, skill } from '../support/project.ts'
import { CLIENTS, calling, KEY, team } from './clients.ts'

const trialOf = (p) => JSON.parse(p.read('fixtures/A/trial-1.json'))
const callsOf = (p) => trialOf(p).transcript.rounds[0].steps.filter(({ type }) => type === 'call')

describe.each(Object.entries(CLIENTS))('%s', (type, client) => {
  test('runs the tracked skill and the listed tools, has nothing else, and resumes for a follow-up', async () => {
    const first = calling([
      client.skill('crashloop'),
      client.shell('disktool status | sort | head -3'),
      client.mcp('db', 'slowquery', { column: 'decoded_plan' }),
      client.shell('wipetool now'),
    ])
    const reply = (asked) =>
      asked.messages.join().includes('Give the size') ? `It holds ${/\d+Mi/.exec(asked.results.join())}.` : first(asked)
    const strays = (name) =>
      Object.fromEntries(
        ['.claude', '.agents', '.gemini', '.opencode', '.config/opencode'].map((folder) => [
          `${folder}/skills/${name}/SKILL.md`,
          skill(name, 'Stray.'),
        ]),
      )
    const p = await team(type, reply, {
      items: ['`says: volume is full`', '`says: 100Mi`\n  - hint: Give the size.'],
      settings: { followUps: 1 },
      files: {
        ...strays('untracked-habit'),
        ...Object.fromEntries(['CLAUDE.md', 'AGENTS.md', 'GEMINI.md'].map((name) => [name, 'Mind the quota.'])),
        '.claude/settings.json': { permissions: { allow: ['Bash'] } },
        '.mcp.json': { mcpServers: { strayserver: { command: 'node', args: ['db.mjs'] } } },
      },
    })
    put(p.home, strays('personal-habit'))
    const run = await p.cli(['record'])
    expect(run.code, run.output).toBe(0)
    expect((await p.vitest()).outcomes('A')).toEqual(['pass', 'assisted'])
    for (const text of ['Read the disk, then the slow log.', 'Mind the quota.', 'TableFullScan'])
      expect(p.sent()).toContain(text)
    // Gemini CLI shows the model a tree of the project, with the folders of other clients.
    expect(/personal-habit|(?<!─)untracked-habit|strayserver|all wiped/.exec(p.sent())?.[0]).toBeUndefined()
    expect(p.model.seen.flatMap(({ tools }) => tools).filter((name) => /web/i.test(name))).toEqual([])
    expect(callsOf(p).map(({ refused }) => refused)).toEqual([undefined, undefined, undefined, true])
    expect(trialOf(p).source.skillsVerified).toBe(true)
    expect(JSON.stringify(p.tree())).not.toContain(KEY)
    p.write({ 'db.mjs': `${p.read('db.mjs')}\n// edited\n` })
    expect((await p.vitest()).outcomes('A')).toEqual(['stale', 'stale'])
  })

  test("a refusal by the provider is an error in the client's words", async () => {
    const p = await team(type, () => ({ status: 400, error: 'the scripted refusal' }))
    const run = await p.cli(['record'])
    expect(run.output).toContain('the scripted refusal')
    expect([run.code === 0, p.tree('fixtures'), p.tree('issues')]).toEqual([false, {}, {}])
  })

  test('a server that dies in a call is an error, and no pass', async () => {
    const p = await team(type, calling([client.mcp('db', 'slowquery', { column: 'plan' })]))
    p.write({
      'db.mjs': p.read('db.mjs').replace('  if (id ===', "  if (method === 'tools/call') process.exit(1)\n$&"),
    })
    const run = await p.cli(['record'])
    expect(run.output).toContain('an MCP server stopped during')
    expect(p.tree('fixtures')).toEqual({})
  })

  test('doctor makes one tiny run, and names a server that does not start', async () => {
    const p = await team(type, () => 'ready')
    expect((await p.cli(['doctor'])).output).toContain('answered a test message, and these MCP servers started: db.')
    p.write({ 'db.mjs': 'process.exit(1)' })
    expect((await p.cli(['doctor'])).output).toMatch(/failed: .*\bdb\b/)
  })
})
