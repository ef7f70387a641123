import fs from 'node:fs'
import path from 'node:path'
import { caseOf } from '../config/cases.ts'
import type { Project } from '../config/project.ts'
import { readText } from '../system/files/read.ts'
import { namesIn } from '../system/files/walk.ts'
import { cannotWrite, sweep, temporaryFor } from '../system/files/write.ts'
import type { Redact } from '../system/redact/redact.ts'
import type { FoundCase } from './find-cases.ts'
import { needed } from './foreign-case.ts'
import { gatherInputs, type Input } from './inputs.ts'
import { rubricOf, type WrittenRubric } from './rubric-text.ts'

export type Imported = (WrittenRubric & { inputs: number }) | { existing: string; isOther: boolean }

const MOST_LISTED = 20

/** The other tools hand the files over. Here the agent finds them under inputs/, so the prompt says where. */
function withInputs(prompt: string, names: string[]): string {
  if (!names.length) return `${prompt}\n`
  if (names.length > MOST_LISTED) return `${prompt}\n\nThe input files are under inputs/.\n`
  return `${prompt}\n\nInput files:\n${names.map((name) => `- inputs/${name}\n`).join('')}`
}

/** The folder appears with one rename, which fails where another run has made it meanwhile. */
function createFolder(folder: string, files: [name: string, file: Input][]): void {
  const staged = temporaryFor(folder)
  try {
    for (const [name, { bytes, isProgram }] of files) {
      const file = path.join(staged, name)
      fs.mkdirSync(path.dirname(file), { recursive: true })
      fs.writeFileSync(file, bytes, { flush: true, flag: 'wx', mode: isProgram ? 0o777 : 0o666 })
    }
    fs.renameSync(staged, folder)
  } catch (error) {
    if (fs.existsSync(staged)) fs.rmSync(staged, { recursive: true, force: true })
    throw cannotWrite(folder, error)
  }
}

/** Makes the writer of cases, which writes each whole or not at all, and leaves alone whatever has its ID. */
export function caseWriter(project: Project, redact: Redact): (found: FoundCase) => Imported {
  sweep(path.join(project.root, 'cases'))
  // A recording with no case would be graded as this one's.
  const taken = new Map(
    ['fixtures', 'cases'].flatMap((folder) =>
      namesIn(path.join(project.root, folder)).map((id) => [id.normalize('NFC').toLowerCase(), `${folder}/${id}`]),
    ),
  )
  return (found) => {
    const prompt = redact(found.prompt).trim()
    const existing = taken.get(found.id.toLowerCase())
    if (existing) {
      const theirs = readText(path.join(project.root, existing, 'prompt.md')) ?? ''
      return { existing, isOther: !theirs.replace(/\s+/g, '').startsWith(prompt.replace(/\s+/g, '')) }
    }
    const inputs = gatherInputs(found, redact)
    const secret = prompt === found.prompt.trim() ? [] : [needed('a secret in the prompt, now [REDACTED]')]
    const rubric = rubricOf(found, [...secret, ...inputs.losses, ...found.losses], redact)
    const text = (content: string): Input => ({ bytes: Buffer.from(content), isProgram: false })
    createFolder(caseOf(project, found.id).folder, [
      ['prompt.md', text(withInputs(prompt, [...inputs.files.keys()].map(redact)))],
      ['expected.md', text(rubric.markdown)],
      ...[...inputs.files].map(([name, file]): [string, Input] => [`inputs/${name}`, file]),
    ])
    return { ...rubric, inputs: inputs.files.size }
  }
}
