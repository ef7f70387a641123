import path from 'node:path'
import { caseIds } from '../config/cases.ts'
import { findRoot, SETTINGS_FILE } from '../config/project.ts'
import { openProject } from '../run/open-project.ts'
import { readText, shown } from '../system/files/read.ts'
import { createFile } from '../system/files/write.ts'
import { shippedTemplate } from '../triage/postmortem/template.ts'
import { createFirstCase } from './init/first-case.ts'
import { judgeOffers } from './init/judge-offers.ts'
import { findSkillFolders, newSettings } from './init/settings-file.ts'
import { NEW_CONFIG, PLUGIN_ADVICE, vitestConfigIn } from './init/vitest-config.ts'
import { type ExitCode, say } from './output.ts'

export function run(): ExitCode {
  const root = findRoot(process.cwd())
  const create = (name: string, content: string): boolean => {
    const file = path.join(root, name)
    const created = createFile(file, content)
    say(`${created ? 'created' : 'kept   '} ${shown(file)}`)
    return created
  }
  const judges = judgeOffers(process.env)
  const skills = findSkillFolders(root)
  if (create(SETTINGS_FILE, newSettings(skills, judges))) {
    say(
      skills.length
        ? `        It tracks the skills in ${skills.join(', ')}.`
        : '        No SKILL.md was found. List your skills or prompts under "skills".',
    )
  }
  const config = vitestConfigIn(root)
  // The package is ESM, and so must a config be that imports it.
  const isModule = /"type"\s*:\s*"module"/.test(readText(path.join(root, 'package.json')) ?? '')
  create(config?.name ?? (isModule ? 'vitest.config.ts' : 'vitest.config.mts'), NEW_CONFIG)
  if (config && !config.hasPlugin) say(`        ${PLUGIN_ADVICE.replaceAll('\n', '\n        ')}`)
  if (!create('.gitignore', 'node_modules\n.env\n.github_token\n'))
    say('        Make sure that it lists .env and .github_token.')
  create('cases/TEMPLATE.md', shippedTemplate())
  if (!caseIds(root).length && createFirstCase(openProject(root))) {
    say('created cases/example, an illustrative case')
    say('        Delete it and fixtures/example before a live run: your agent cannot diagnose it.')
  }
  if (judges.length)
    say(`\nThis machine can judge paraphrased answers. Put one of these in ${SETTINGS_FILE}:\n  ${judges.join('\n  ')}`)
  say('\nRun the cases:      npx vitest run\nAdd one of your own: npx replayer import FILE --case ID')
  return 0
}
