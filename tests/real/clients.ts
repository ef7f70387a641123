// What differs between the clients, for the contract suite. A new client is one more entry.
import fs from 'node:fs'
import path from 'node:path'
import { onTestFinished } from 'vitest'
import { clientModel } from '../support/client-model.ts'
import { project, REPO, rubric, skill } from '../support/project.ts'

export const KEY = 'made-up-client-key'

/** `shell`, `skill` and `mcp` spell a call as that client's model would. `mention` loads a skill from the prompt. */
export const CLIENTS = {
  'claude-code': {
    connect: (url) => ({ env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY } }),
    shell: (command) => ['Bash', { command }],
    skill: (name) => ['Skill', { skill: name }],
    mcp: (server, tool, input) => [`mcp__${server}__${tool}`, input],
    mention: (name) => `/${name}`,
  },
  codex: {
    connect: (url) => ({
      env: { SCRIPTED_KEY: KEY },
      target: {
        env: ['SCRIPTED_KEY'],
        args: [
          '-c',
          'model_provider=scripted',
          '-c',
          `model_providers.scripted={name="scripted",base_url="${url}/v1",env_key="SCRIPTED_KEY",wire_api="responses"}`,
        ],
      },
    }),
    shell: (cmd) => ['exec', `text((await tools.exec_command(${JSON.stringify({ cmd })})).output)`],
    skill: (name) => CLIENTS.codex.shell(`sed -n '1,200p' .agents/skills/${name}/SKILL.md`),
    mcp: (server, tool, input) => ['exec', `text(await tools.mcp__${server}__${tool}(${JSON.stringify(input)}))`],
    mention: (name) => `$${name}`,
  },
  gemini: {
    connect: (url) => ({
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY },
      target: { model: 'gemini-2.5-pro' },
    }),
    shell: (command) => ['run_shell_command', { command }],
    skill: (name) => ['activate_skill', { name }],
    mcp: (server, tool, input) => [`mcp_${server}_${tool}`, input],
    mention: (name) => `@.agents/skills/${name}/SKILL.md`,
    hidesKey: true,
  },
  opencode: {
    connect: (url) => ({
      env: { ANTHROPIC_BASE_URL: `${url}/v1`, ANTHROPIC_API_KEY: KEY },
      target: { model: 'anthropic/claude-sonnet-4-5' },
    }),
    shell: (command) => ['bash', { command, description: 'Look' }],
    skill: (name) => ['skill', { name }],
    mcp: (server, tool, input) => [`${server}_${tool}`, input],
  },
}

/** A model that makes these calls one by one, and then answers. */
export const calling =
  (calls, answer = 'The volume is full.') =>
  ({ results }) =>
    results.length < calls.length ? { calls: [calls[results.length]] } : answer

/** A team's project with one skill, one case, a listed program, an unlisted one and an MCP server. */
export async function team(
  type,
  reply,
  { items = ['`says: volume is full`'], files = {}, settings = {}, args = [] } = {},
) {
  const model = await clientModel(reply)
  onTestFinished(model.close)
  const { env, target = {} } = CLIENTS[type].connect(model.url)
  const allArgs = [...(target.args ?? []), ...args]
  const p = project(
    {
      'skills/storage/crashloop/SKILL.md': skill('crashloop', 'Read the disk, then the slow log.'),
      'cases/A/prompt.md': 'Why does the worker crash?',
      'cases/A/expected.md': rubric(...items),
      'db.mjs': fs.readFileSync(path.join(REPO, 'tests/support/mcp-server.mjs')),
      'replayer.yaml': {
        target: { type, ...target, ...(allArgs.length > 0 && { args: allArgs }) },
        tools: { commands: ['disktool'], mcp: { db: { command: ['node', 'db.mjs'] } } },
        followUps: 0,
        ...settings,
      },
      ...files,
    },
    env,
  )
  for (const [name, says] of Object.entries({ disktool: '100Mi, no space left', wipetool: 'all wiped' }))
    fs.chmodSync(p.outside(`bin/${name}`, `#!/bin/sh\necho '${says}'\n`), 0o755)
  const folders = [p.at('../bin'), path.join(process.env.REAL_CLIENTS, 'node_modules/.bin'), process.env.PATH]
  env.PATH = folders.join(path.delimiter)
  return Object.assign(p, { model, env, sent: () => JSON.stringify(model.seen.map(({ body }) => body)) })
}
