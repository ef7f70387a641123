import path from 'node:path'
import { type Env, findRoot, SETTINGS_FILE, VITEST_CONFIG } from '../config/project.ts'
import { describeUntracked, instructionFiles, untrackedInstructions } from '../recording/instruction-files.ts'
import { DEFAULT_SKILLS, readSkills } from '../recording/skills.ts'
import { ignoredBelow } from '../recording/tracked-files.ts'
import { openProject } from '../run/open-project.ts'
import { readText, shown } from '../system/files/read.ts'
import { filesBelow, namesIn } from '../system/files/walk.ts'
import { createFile } from '../system/files/write.ts'
import { findProgram } from '../system/process/programs.ts'
import { createRedactor, secretsIn } from '../system/redact/redact.ts'
import { shippedTemplate } from '../triage/postmortem/template.ts'
import { gateWorkflow, unreachableInstall, workflowCommand } from './ci.ts'
import { createExample } from './example.ts'
import { chooseClient, clientSettings, withoutCopies } from './init-client.ts'
import { type Domain, findDomain } from './init-domain.ts'
import { findServers } from './init-servers.ts'
import { type ExitCode, say, tell } from './output.ts'

const NEW_CONFIG = `import { defineConfig } from 'vitest/config'
import { replayer } from 'vitest-replayer'

export default defineConfig({ plugins: [replayer()] })
`

export const PLUGIN_ADVICE = `Add these two lines to it:
  import { replayer } from 'vitest-replayer'
  plugins: [replayer()],`

/** The config that vitest would load: vitest.config wins over vite.config. */
export function vitestConfigIn(root: string): { name: string; hasPlugin: boolean } | undefined {
  const names = namesIn(root).filter((name) => VITEST_CONFIG.test(name))
  const name = names.find((candidate) => candidate.startsWith('vitest.')) ?? names[0]
  return name ? { name, hasPlugin: /\breplayer\(/.test(readText(path.join(root, name)) ?? '') } : undefined
}

const NOT_SOURCE = /(^|\/)(dist|build|\.venv|venv|\.replayer)$|^(cases|fixtures)$/

/** The folders that hold skills. A skill at the top of the project is listed by itself. */
function findSkillFolders(root: string): string[] {
  const ignored = ignoredBelow(root)
  const guides = filesBelow(root, (name) => NOT_SOURCE.test(name) || ignored(name)).filter(
    (name) => path.posix.basename(name) === 'SKILL.md',
  )
  const folders = new Set(
    guides.map((guide) => guide.split('/').slice(0, -2).join('/') || guide.replace(/\/SKILL\.md$/, '')),
  )
  return [...folders].filter((folder) => ![...folders].some((other) => folder.startsWith(`${other}/`)))
}

function choiceOf({ coverage, quality }: Domain): string[] {
  return [`coverage: [${coverage.join(', ')}]`, `quality: [${quality.join(', ')}]`]
}

function judgeSettings(judge: string | undefined, offers: readonly string[]): string {
  if (judge)
    return `# Prose items go to the judge: this client, with no tools. Its verdicts are recorded, so a replay needs none.\njudge: { type: ${judge} }`
  return `# Prose items go to the judge. The built-in one passes only plain statements, and leaves the rest undecided.
${offers.length ? '# To grade paraphrases, use one of these in its place:\n' : ''}${offers.map((line) => `# ${line}\n`).join('')}judge: { type: builtin }`
}

const NO_TARGET = '# target: { type: command, command: [node, agent.mjs] }\n'

function newSettings(skills: readonly string[], target: string, judge: string, domain: Domain): string {
  const listed = skills.map((folder) => (/^[a-z.][\w./-]*$/i.test(folder) ? folder : JSON.stringify(folder)))
  return `# The files that a recording depends on. An edit to one makes it stale.
${skills.length ? `skills: [${listed.join(', ')}]` : '# skills: [skills]'}

# The agent under test. Only live runs need it.
${target}
# What every diagnosis should read, and what its answer should hold, for \`replayer check\` and postmortems.
# In a live run, each source that the agent skipped costs one follow-up.
${choiceOf(domain).join('\n')}

${judge}
`
}

const BY_PROGRAM = {
  claude: '{ type: claude-code }',
  codex: '{ type: codex }',
  llm: '{ type: command, command: [llm] }',
  ollama: '{ type: model, baseUrl: "http://localhost:11434/v1", model: NAME }',
}

const BY_KEY = {
  OPENAI_API_KEY: '{ type: model, provider: openai, model: NAME }',
  ANTHROPIC_API_KEY: '{ type: model, provider: anthropic, model: NAME }',
}

/** The `judge:` lines that would work on this machine. They are offered where no client is set as the judge. */
function judgeOffers(env: Env): string[] {
  return [
    ...Object.entries(BY_PROGRAM).filter(([program]) => findProgram(program, env)),
    ...Object.entries(BY_KEY).filter(([key]) => env[key]),
  ].map(([, judge]) => `judge: ${judge}`)
}

/** Settings that cannot be read are for `doctor` to explain. */
function untrackedIn(root: string): string[] {
  try {
    return untrackedInstructions(root, [readSkills(root, openProject(root).settings.skills)])
  } catch {
    return []
  }
}

export function run(): ExitCode {
  const root = findRoot(process.cwd())
  const create = (name: string, content: string): boolean => {
    const file = path.join(root, name)
    const created = createFile(file, content)
    say(`${created ? 'created' : 'kept   '} ${shown(file)}`)
    return created
  }
  const judges = judgeOffers(process.env)
  const client = chooseClient(root, process.env)
  const { servers, notes } = findServers(root, client?.marks ?? [], createRedactor({ secrets: secretsIn(process.env) }))
  const [folders, instructions] = [findSkillFolders(root), instructionFiles(root)]
  const skills = client ? withoutCopies(root, folders, client) : folders
  // Setting "skills" ends the default, which may hold prompts that are no SKILL.md.
  const needsDefault = !skills.length && instructions.length > 0 && readSkills(root, undefined).files.length > 0
  const domain = findDomain(root, [...(skills.length ? skills : DEFAULT_SKILLS), ...instructions])
  const fit = domain.name ? `fit ${domain.name}` : 'are generic, since no known domain was found'
  const tracked = [...(needsDefault ? DEFAULT_SKILLS : skills), ...instructions]
  const target = client ? clientSettings(client, servers) : NO_TARGET
  const isNew = create(SETTINGS_FILE, newSettings(tracked, target, judgeSettings(client?.judge, judges), domain))
  if (isNew) {
    say(
      skills.length
        ? `        It tracks the skills in ${skills.join(', ')}.`
        : '        No SKILL.md was found. List your skills or prompts under "skills".',
    )
    if (instructions.length)
      say(`        It tracks ${instructions.join(', ')}, which agent clients read at every start.`)
    say(`        Its data sources and quality signs ${fit}.`)
    const commands = 'List the programs that it may run, such as kubectl, under "tools.commands".'
    if (client) for (const line of [client.reason, commands, ...notes]) say(`        ${line}`)
    if (client?.judge)
      say(`        Its judge is ${client.judge}. Nothing was run: test both with \`npx replayer doctor\`.`)
  } else {
    if (instructions.length) for (const name of untrackedIn(root)) say(`        ${describeUntracked(name)}`)
    const kept = readText(path.join(root, SETTINGS_FILE)) ?? ''
    if (client && !/^target:/m.test(kept))
      say(`        For live runs, add this line: target: { type: ${client.target} }`)
    const unset = choiceOf(domain).filter((line) => !new RegExp(`^${line.split(':')[0]}:`, 'm').test(kept))
    if (unset.length)
      say([`        For \`replayer check\`, add these lines, which ${fit}:`, ...unset].join('\n          '))
  }
  const config = vitestConfigIn(root)
  // The package is ESM, and so must a config be that imports it.
  const isModule = /"type"\s*:\s*"module"/.test(readText(path.join(root, 'package.json')) ?? '')
  create(config?.name ?? (isModule ? 'vitest.config.ts' : 'vitest.config.mts'), NEW_CONFIG)
  if (config && !config.hasPlugin) say(`        ${PLUGIN_ADVICE.replaceAll('\n', '\n        ')}`)
  if (!create('.gitignore', 'node_modules\n.env\n.github_token\n'))
    say('        Make sure that it lists .env and .github_token.')
  create('cases/TEMPLATE.md', shippedTemplate())
  if (createExample(root)) say('created cases/example, an illustrative case that goes away with your first own')
  if (judges.length && !(isNew && client?.judge))
    say(`\nThis machine can judge paraphrased answers. Put one of these in ${SETTINGS_FILE}:\n  ${judges.join('\n  ')}`)
  say(`
Run the cases: npx vitest run

For each incident:
  1. Freeze it            npx replayer freeze ID --kubernetes   (or --prometheus URL)
  2. Write the checklist  cases/ID/expected.md, and the question in prompt.md beside it
  3. Record the agent     npx replayer record ID
  4. Gate a skill change  npx replayer gate --base main --live

From a past run instead: npx replayer import FILE --case ID
Where you stand, and what is next: npx replayer`)
  if (!gateWorkflow(root)) say(`To gate pull requests: ${workflowCommand(root)}`)
  const unreachable = unreachableInstall(root)
  if (unreachable) tell(`\nwarning: ${unreachable}`)
  return 0
}
