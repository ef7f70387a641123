import path from 'node:path'
import { Document, visit } from 'yaml'
import type { Env } from '../config/project.ts'
import type { McpSettings } from '../config/tools-settings.ts'
import { namesIn, statOf } from '../system/files/walk.ts'
import { findProgram } from '../system/process/programs.ts'

/** In order of preference. `marks` are the files that show a project to use that client. */
const CLIENTS = [
  { type: 'claude-code', program: 'claude', judges: true, marks: ['.claude', 'CLAUDE.md', '.mcp.json'] },
  { type: 'codex', program: 'codex', judges: true, marks: ['.codex', '.codex/config.toml', '.agents', 'AGENTS.md'] },
  { type: 'gemini', program: 'gemini', marks: ['.gemini', '.gemini/settings.json', 'GEMINI.md', '.agents'] },
  { type: 'opencode', program: 'opencode', marks: ['.opencode', 'opencode.json', 'opencode.jsonc', 'AGENTS.md'] },
]

export interface ClientChoice {
  target: string
  judge?: string
  /** The project's files that this client reads. */
  marks: string[]
  /** Why it was chosen, for the user. */
  reason: string
}

/** The client on PATH that the project shows most signs of. None is run. */
export function chooseClient(root: string, env: Env): ClientChoice | undefined {
  const isShared = (mark: string): boolean => CLIENTS.filter(({ marks }) => marks.includes(mark)).length > 1
  const weight = (marks: string[]): number => marks.reduce((sum, mark) => sum + (isShared(mark) ? 1 : 3), 0)
  const installed = CLIENTS.filter(({ program }) => findProgram(program, env))
    .map((client) => ({ ...client, marks: client.marks.filter((mark) => statOf(path.join(root, mark))) }))
    .sort((a, b) => weight(b.marks) - weight(a.marks))
  const [chosen, ...others] = installed
  if (!chosen) return undefined
  const { type, program, marks } = chosen
  const signs = marks.length ? ` and the project has ${marks.join(', ')}` : ''
  const rest = others.length ? ` Also installed: ${others.map((other) => other.type).join(', ')}.` : ''
  return {
    target: type,
    judge: installed.find(({ judges }) => judges)?.type,
    marks,
    reason: `Its target is ${type}, since \`${program}\` is on PATH${signs}.${rest}`,
  }
}

/** A project may keep a copy of a skill for each client, and a client refuses two of one name. Its own copy stays. */
export function withoutCopies(root: string, folders: readonly string[], { marks }: ClientChoice): string[] {
  const isOwn = (folder: string): boolean => marks.some((mark) => folder.startsWith(`${mark}/`))
  const seen = new Set<string>()
  return folders
    .toSorted((a, b) => Number(isOwn(b)) - Number(isOwn(a)))
    .flatMap((folder) => {
      const names = namesIn(path.join(root, folder)).filter((name) => statOf(path.join(root, folder, name, 'SKILL.md')))
      const fresh = names.filter((name) => !seen.has(name))
      for (const name of names) seen.add(name)
      return fresh.length === names.length ? folder : fresh.map((name) => `${folder}/${name}`)
    })
}

function serverLine([name, server]: [string, McpSettings]): string {
  const line = new Document({ [name]: server })
  visit(line, { Collection: (key, node) => void Object.assign(node, { flow: key !== null }) })
  return `    ${line.toString({ lineWidth: 0, flowCollectionPadding: false }).trim()}\n`
}

export function clientSettings({ target }: ClientChoice, servers: Record<string, McpSettings>): string {
  const lines = Object.entries(servers).map(serverLine)
  return `target: { type: ${target} }

# All that the agent may use, beside programs that only read and filter text.
tools:
  commands: [] # such as [kubectl, mysql]
${lines.length ? `  mcp:\n${lines.join('')}` : '  # mcp: { metrics: { command: [node, metrics.mjs] } }\n'}`
}
