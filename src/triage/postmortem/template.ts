import path from 'node:path'
import { ReplayerError } from '../../system/errors.ts'
import { readText, requireText } from '../../system/files/read.ts'
import { packageFile } from '../../system/files/walk.ts'
import { nearest } from '../../system/text/compare.ts'

/** Each part of a postmortem, and the headings under which a template with no placeholders wants it. */
const HEADINGS = {
  title: undefined,
  deficiencies: /deficienc|缺陷/i,
  guidance: /guidance|intervention|人工/i,
  regression: /regression|回归/i,
  rubric: /rubric|评分标准/i,
  scores: /scor(e|ing)|评分/i,
  coverage: /coverage|覆盖/i,
  complaint: /complaint|feedback|issue summary|反馈/i,
  conclusion: /agent|diagnosis|诊断/i,
  truth: /root cause|was true|根因/i,
  wrong: /went wrong/i,
  suggestions: /suggest|建议/i,
}

export type Part = keyof typeof HEADINGS
export type Parts = Record<Part, string>

const PARTS = Object.keys(HEADINGS) as Part[]
const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g
export const NOTES = /^##[ \t]+Notes[ \t]*\r?$/im

export function shippedTemplate(): string {
  return requireText(packageFile('cases', 'TEMPLATE.md'))
}

function sectionsOf(template: string): string[] {
  return template.split(/^(?=## )/m).filter((section) => section.trim() && section.search(NOTES) !== 0)
}

const partsIn = (text: string): string[] => [...text.matchAll(PLACEHOLDER)].map(([, name]) => name ?? '')

/** A template made for filling in by hand: its known headings get their parts, and the parts that it lacks follow. */
function withPlaceholders(template: string): string[] {
  const placed = new Set<string>(['title'])
  const own = sectionsOf(template)
    .filter((section) => section.startsWith('## '))
    .map((section) => {
      const [heading = ''] = section.split('\n')
      const part = PARTS.find((name) => !placed.has(name) && HEADINGS[name]?.test(heading))
      if (part) placed.add(part)
      return part ? `${heading}\n\n{{${part}}}` : section
    })
  const [title = '', ...shipped] = sectionsOf(shippedTemplate())
  return [title, ...own, ...shipped.filter((section) => !partsIn(section).some((name) => placed.has(name)))]
}

/** The sections of cases/TEMPLATE.md, or of the shipped one, without Notes, which always comes last. */
export function readTemplate(root: string): string[] {
  const template = readText(path.join(root, 'cases', 'TEMPLATE.md'))?.trim() || shippedTemplate()
  const used = partsIn(template)
  if (!used.some((name) => name !== 'title' && name in HEADINGS)) return withPlaceholders(template)
  const unknown = used.find((name) => !(name in HEADINGS))
  if (unknown)
    throw new ReplayerError(`cases/TEMPLATE.md has {{${unknown}}}. Did you mean {{${nearest(unknown, PARTS)}}}?`)
  return sectionsOf(template)
}

/** A section whose parts are all empty is left out. */
export function fill(sections: readonly string[], parts: Parts): string {
  return sections
    .map((section) => {
      const used: string[] = []
      const text = section.replace(PLACEHOLDER, (written, name: string) => {
        const part = parts[name as Part] ?? written
        used.push(part)
        return part
      })
      return used.length > 0 && !used.some(Boolean) ? '' : `${text.trim()}\n\n`
    })
    .join('')
}
