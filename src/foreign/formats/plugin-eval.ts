// A case of `claude plugin eval`: a folder with case.yaml, or with prompt.md and graders/, or with all three.

import path from 'node:path'
import { z } from 'zod'
import { orNone, ReplayerError } from '../../system/errors.ts'
import { shown } from '../../system/files/read.ts'
import { isFolder, namesIn, placesAbove, statOf } from '../../system/files/walk.ts'
import { type CaseFormat, type ForeignCase, lostKeys, minor, needed } from '../foreign-case.ts'
import { readJson, readOwn, readYaml } from '../source-files.ts'
import { assertionOf } from './plugin-graders.ts'

type Fields = Record<string, unknown>

const FIELDS = z.record(z.string(), z.unknown())
const ABOUT = {
  schema_version: z.coerce
    .string()
    .regex(/^1(?:\.|$)/, 'only version 1 can be imported')
    .optional(),
  name: z.string().optional(),
  description: z.string().optional(),
  expected_outcome: z.string().optional(),
}
const HEADER = z.looseObject(ABOUT).prefault({})
const CASE = z.looseObject({
  ...ABOUT,
  context: z.looseObject({ add_dirs: z.array(z.string()).default([]) }).prefault({}),
  execution: z.looseObject({ prompt: z.string().optional() }).prefault({}),
  graders: z.array(FIELDS).default([]),
})

const HARMLESS = ['tags', 'plugins', 'runs', 'model', 'max_turns', 'timeout_seconds', 'allowed_tools']
const SET_UP = {
  scaffold_script: 'the set-up script',
  history_file: 'the earlier conversation',
  append_system_prompt: 'the addition to the system prompt',
  env: 'environment variables',
}

/** The header keeps its first line, so that a fault in it has the file's line number. */
function splitMarkdown(home: string, name: string): { header?: string; body: string } {
  const text = readOwn(home, name)
  if (!/^\s*---[ \t]*\n/.test(text)) return { body: text.trim() }
  const [all, header] = /^(\s*---[ \t]*\n(?:[^\n]*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? []
  if (all && header) return { header: header.replace(/^[ \t]*---/m, ''), body: text.slice(all.length).trim() }
  throw new ReplayerError(`${shown(path.join(home, name))}: its front matter is not closed. End it with a line "---".`)
}

function graderFiles(home: string): Fields[] {
  return namesIn(path.join(home, 'graders')).flatMap((name) => {
    if (name.startsWith('.')) return []
    if (!name.endsWith('.md')) return { name }
    const { header, body } = splitMarkdown(home, `graders/${name}`)
    // Claude Code passes over such a file without a word, but it was most likely meant to grade.
    if (header === undefined) return /^readme\b/i.test(name) ? [] : { name, criteria: body }
    const fields = readYaml(path.join(home, 'graders', name), header, FIELDS.default({}))
    const key = fields.type === 'regex' ? 'pattern' : /^(?:llm|baseline)$/.test(String(fields.type)) && 'criteria'
    return { name: path.parse(name).name, ...(key && { [key]: body }), ...fields }
  })
}

/** Plugins name their cases alike, so the plugin's name goes in front. */
function pluginName(root: string | undefined): string[] {
  const manifest = z.object({ name: z.string() })
  return root ? orNone(() => [readJson(path.join(root, '.claude-plugin', 'plugin.json'), manifest).name]) : []
}

/** Mocks serve every case below their folder. */
function hasMocks(home: string, plugin: string | undefined): boolean {
  const above = placesAbove(home)
  const top = plugin ? above.indexOf(plugin) : above.findIndex((folder) => path.basename(folder) === 'evals') + 1
  return above.slice(0, top > 0 ? top : 2).some((folder) => isFolder(path.join(folder, 'mocks')))
}

function read(file: string): ForeignCase[] {
  const home = path.dirname(file)
  const names = namesIn(home)
  const at = (name: string): string => path.join(home, name)
  const {
    context,
    execution,
    graders: listed,
    ...base
  } = names.includes('case.yaml') ? readYaml(at('case.yaml'), readOwn(home, 'case.yaml'), CASE) : CASE.parse({})
  const { header = '', body } = names.includes('prompt.md') ? splitMarkdown(home, 'prompt.md') : { body: '' }
  const { add_dirs, ...setUp } = context
  const { prompt: written = '', ...settings } = execution
  const merged = { ...base, ...readYaml(at('prompt.md'), header, HEADER) }
  const { schema_version: _version, name, description, expected_outcome, ...rest } = merged
  const graders = [...listed, ...graderFiles(home)]
  const plugin = placesAbove(home).find((folder) => statOf(path.join(folder, '.claude-plugin', 'plugin.json')))
  const prompt = body || written
  const losses = [
    /^TODO: describe/.test(prompt) && needed('a prompt: it is still the template'),
    hasMocks(home, plugin) && needed('mocked MCP servers (mocks/)'),
    ...lostKeys({ ...setUp, ...settings, ...rest }, HARMLESS, SET_UP),
    new Set(graders.map(({ weight = 1 }) => weight)).size > 1 && minor('weights: every item must pass'),
    graders.some(({ arm }) => arm) && minor('arms: nothing is run without the plugin'),
  ]
  return [
    {
      name: [...pluginName(plugin), name || path.basename(home)].join('-'),
      prompt,
      assertions: graders.map(assertionOf),
      background: [description, expected_outcome].flatMap((text) => text || []),
      home,
      inputs: add_dirs,
      answers: [
        'prompt.md',
        'mocks',
        ...graders.flatMap(({ baseline_file }) => (baseline_file ? `${baseline_file}` : [])),
      ],
      losses: losses.flatMap((loss) => loss || []),
    },
  ]
}

function defines(file: string, isNamed: boolean): boolean {
  const home = path.dirname(file)
  if (path.basename(file) !== 'prompt.md') return path.basename(file) === 'case.yaml'
  // Much else is called prompt.md, such as the prompt of a case that was imported.
  const isInSuite = path.basename(path.dirname(home)) === 'evals'
  return isNamed || isInSuite || isFolder(path.join(home, 'graders'))
}

export const pluginEval: CaseFormat = { name: 'plugin eval', defines, ownsFolder: true, read }
