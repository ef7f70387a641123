import { z } from 'zod'
import { yaml } from '../system/files/yaml.ts'

const header = z.object({ name: z.string(), description: z.string() })

export type SkillHeader = z.infer<typeof header> & { body: string }

/** The front matter of a SKILL.md in the Agent Skills format, or undefined where it has none that is valid. */
export function readSkillHeader(text: string): SkillHeader | undefined {
  const match = /^---[ \t]*\n([\s\S]*?)\n---[ \t]*(?:\n|$)/.exec(text)
  if (!match) return undefined
  try {
    const fields = header.parse(yaml().parse(match[1] ?? '', { logLevel: 'error' }))
    return { ...fields, body: text.slice(match[0].length).trim() }
  } catch {
    return undefined
  }
}
