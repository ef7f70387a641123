// Each client as nothing but a way to its model. The prompt quotes an agent's words, so there must be no tool for them to steer.
import fs from 'node:fs'
import path from 'node:path'
import { z } from 'zod'
import type { Env } from '../../config/project.ts'
import { ReplayerError } from '../../system/errors.ts'
import { runCommand } from '../../system/process/run-command.ts'
import type { Format } from '../../transcript/formats.ts'
import type { ClientJudgeName, ClientJudgeSettings } from './client-judge.ts'
import { parseOrNothing } from './verdict-lists.ts'

interface Place {
  /** The client's program. */
  file: string
  /** An empty folder. */
  home: string
  env: Env
}

type Launcher = (settings: ClientJudgeSettings, place: Place) => Promise<{ args: string[]; env: Env; format: Format }>

/** In place of the client's own, which is about writing code. */
const SYSTEM_PROMPT = 'Do what the message asks, and reply with JSON alone.'

const claudeCode: Launcher = async ({ model, args = [] }) => ({
  format: 'claude-code-stream-json',
  args: [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--system-prompt', SYSTEM_PROMPT],
    ...['--tools', '', '--setting-sources', '', '--strict-mcp-config', '--disable-slash-commands'],
    '--no-session-persistence',
    ...(model ? ['--model', model] : []),
    ...args,
  ],
  env: {
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
    // Or an `@path` in an answer would send that file to the model.
    CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
  },
})

const CODEX_FEATURES =
  'apps plugins hooks browser_use computer_use image_generation tool_suggest shell_tool shell_snapshot unified_exec view_image multi_agent goals sleep_tool model_catalog_in_context daemon_auto_start unbounded_connection_retries'
const CODEX_OFF = [
  ...CODEX_FEATURES.split(' ').map((name) => `features.${name}`),
  ...['permissions', 'apps', 'collaboration_mode'].map((name) => `include_${name}_instructions`),
  ...['include_environment_context', 'skills.include_instructions', 'skills.bundled.enabled', 'agents.enabled'],
  ...['tools.experimental_request_user_input.enabled', 'tools.update_plan.enabled', 'check_for_update_on_startup'],
]
const NO_TOOLS = {
  tool_mode: null,
  apply_patch_tool_type: null,
  multi_agent_version: null,
  experimental_supported_tools: [],
  supports_search_tool: false,
}

const catalogSchema = z.object({ models: z.array(z.looseObject({})) })
const catalogs = new Map<string, string>()

/** Codex's catalog gives each model some tools that no setting takes away, so it gets a copy without them. */
async function toollessCatalog({ file, home, env }: Place): Promise<string> {
  const known = catalogs.get(file)
  if (known) return known
  const options = { cwd: home, env: { PATH: env.PATH, HOME: home }, timeoutSeconds: 60, mostBytes: 1 << 25 }
  const { stdout } = await runCommand([file, 'debug', 'models', '--bundled'], options)
  const models = catalogSchema.safeParse(parseOrNothing(stdout.toString())).data?.models
  if (!models)
    throw new ReplayerError(
      'Codex did not list its models, so its tools cannot be taken away. Update it, or use another judge.',
    )
  const catalog = JSON.stringify({ models: models.map((model) => ({ ...model, ...NO_TOOLS })) })
  catalogs.set(file, catalog)
  return catalog
}

const codex: Launcher = async ({ model, args = [] }, place) => {
  const { env } = place
  const folder = path.join(place.home, '.codex')
  const written = (name: string, content: string): string => {
    fs.mkdirSync(folder, { recursive: true })
    fs.writeFileSync(path.join(folder, name), content, { mode: 0o600 })
    return path.join(folder, name)
  }
  const settings = {
    ...Object.fromEntries(CODEX_OFF.map((name) => [name, false])),
    model_instructions_file: written('instructions.md', SYSTEM_PROMPT),
    model_catalog_json: written('catalog.json', await toollessCatalog(place)),
    approval_policy: 'never',
    sandbox_mode: 'read-only',
    web_search: 'disabled',
    project_doc_max_bytes: 0,
    cli_auth_credentials_store: 'file',
    ...(env.OPENAI_BASE_URL && { openai_base_url: env.OPENAI_BASE_URL }),
    ...(model && { model }),
  }
  const lines = Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)
  written('config.toml', lines.join('\n'))
  return {
    format: 'codex-exec-json',
    args: ['exec', ...args, '--json', '--skip-git-repo-check', '--ephemeral', '-'],
    env: { CODEX_HOME: folder, CODEX_API_KEY: env.CODEX_API_KEY ?? env.OPENAI_API_KEY },
  }
}

export const BARE_CLIENTS: Record<ClientJudgeName, Launcher> = { 'claude-code': claudeCode, codex }
