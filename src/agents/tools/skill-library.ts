import path from 'node:path'
import { z } from 'zod'
import { readSkillHeader, type SkillSet } from '../../recording/skills.ts'
import { ReplayerError } from '../../system/errors.ts'
import { requireText, shown } from '../../system/files/read.ts'
import { filesBelow, packageFile } from '../../system/files/walk.ts'
import { defineTool, type Tool } from '../loop/tool.ts'
import { FileAccess } from './file-access.ts'
import { textAt } from './read-tools.ts'

interface Guide {
  name: string
  description: string
  body: string
  folder: string
}

function readGuide(folder: string): Guide {
  const file = path.join(folder, 'SKILL.md')
  const header = readSkillHeader(requireText(file))
  if (header) return { ...header, folder }
  throw new ReplayerError(`${shown(file)} must start with front matter that has a name and a description.`)
}

/** An agent's skills: the bundled ones, which the project's own add to or replace by name. They are read when it is made. */
export class SkillLibrary {
  /** The names that have been loaded so far. */
  readonly loaded = new Set<string>()
  readonly #guides: Map<string, Guide>

  constructor(bundled: readonly string[], own: SkillSet) {
    const folders = [
      ...bundled.map((name) => packageFile('skills', name)),
      ...own.skills.map(({ folder }) => path.resolve(own.root, folder)),
    ]
    this.#guides = new Map(folders.map(readGuide).map((guide) => [guide.name, guide]))
  }

  has(name: string): boolean {
    return this.#guides.has(name)
  }

  /** Each skill's name and description, for a system prompt. */
  catalogue(): string {
    return [...this.#guides.values()].map(({ name, description }) => `- ${name}: ${description}`).join('\n')
  }

  load(name: string, file?: string): string {
    const guide = this.#guides.get(name)
    if (!guide)
      throw new ReplayerError(
        `There is no skill named ${name}. The skills are: ${[...this.#guides.keys()].join(', ')}.`,
      )
    this.loaded.add(name)
    if (file) return textAt(new FileAccess([guide.folder]).locate(file), file)
    const more = filesBelow(guide.folder).filter((other) => other !== 'SKILL.md')
    return `${guide.body}${more.length ? `\n\nIts other files, which load_skill gives with "file": ${more.join(', ')}` : ''}`
  }

  /** `list_skills` and `load_skill`. */
  tools(): Tool[] {
    return [
      defineTool('list_skills', 'Lists the skill guides.', z.object({}), () => this.catalogue()),
      defineTool(
        'load_skill',
        'Reads a skill guide.',
        z.object({ name: z.string(), file: z.string().optional() }),
        ({ name, file }) => this.load(name, file),
      ),
    ]
  }
}
