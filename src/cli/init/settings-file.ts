import path from 'node:path'
import { ignoredBelow } from '../../recording/tracked-files.ts'
import { filesBelow } from '../../system/files/walk.ts'

const NOT_SOURCE = /(^|\/)(dist|build|\.venv|venv|\.replayer)$|^(cases|fixtures)$/

/** The folders that hold skills. A skill at the top of the project is listed by itself. */
export function findSkillFolders(root: string): string[] {
  const ignored = ignoredBelow(root)
  const guides = filesBelow(root, (name) => NOT_SOURCE.test(name) || ignored(name)).filter(
    (name) => path.posix.basename(name) === 'SKILL.md',
  )
  const folders = new Set(
    guides.map((guide) => guide.split('/').slice(0, -2).join('/') || guide.replace(/\/SKILL\.md$/, '')),
  )
  return [...folders].filter((folder) => ![...folders].some((other) => folder.startsWith(`${other}/`)))
}

export function newSettings(skills: readonly string[], judges: readonly string[]): string {
  const listed = skills.map((folder) => (/^[a-z.][\w./-]*$/i.test(folder) ? folder : JSON.stringify(folder)))
  return `# The files that a recording depends on. An edit to one makes it stale.
${skills.length ? `skills: [${listed.join(', ')}]` : '# skills: [skills]'}

# The agent under test. Only live runs need it.
# target: { type: command, command: [node, agent.mjs] }

# Prose items go to the judge. The built-in one passes only plain statements, and leaves the rest undecided.
${judges.length ? '# To grade paraphrases, use one of these in its place:\n' : ''}${judges.map((line) => `# ${line}\n`).join('')}judge: { type: builtin }
`
}
