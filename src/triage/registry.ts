import path from 'node:path'
import { z } from 'zod'
import { editFile } from '../files/edit.ts'
import { shown } from '../files/read.ts'
import { editList } from '../files/yaml-list.ts'
import { printable } from '../text/escape.ts'
import type { Finding } from './finding.ts'

const entry = z.looseObject({
  id: z.string(),
  fingerprint: z.string().optional(),
  found_in: z.union([z.array(z.string()), z.string().transform((id) => [id])]).optional(),
})
const schema = z.array(entry, { error: 'expected a list of issues, at the top or under "issues:"' }).default([])

/** Enters findings in issues.yaml, one entry for each distinct fault. */
export async function register(root: string, found: readonly { id: string; findings: Finding[] }[]): Promise<void> {
  if (!found.some(({ findings }) => findings.length)) return
  const location = path.join(root, 'issues', 'issues.yaml')
  const file = {
    name: shown(location),
    code: 'REGISTRY',
    key: 'issues',
    schema,
    textKeys: ['found_in', 'fingerprint'],
  } as const
  await editFile(root, location, (text = '') =>
    editList({ ...file, text }, (entries) => {
      let last = entries.reduce((most, { id }) => Math.max(most, Number(/\d+$/.exec(id)?.[0] ?? 0)), 0)
      for (const { id, findings } of found) {
        for (const { fingerprint, title, type, severity, description } of findings) {
          const known = entries.find((other) => other.fingerprint === fingerprint)
          if (known) known.found_in = [...new Set([...(known.found_in ?? []), id])]
          else {
            const number = `ISS-${String(++last).padStart(4, '0')}`
            const fields = { title: printable(title), type, severity, status: 'open', affects: [] }
            entries.push({ id: number, ...fields, description: printable(description), found_in: [id], fingerprint })
          }
        }
      }
    }),
  )
}
