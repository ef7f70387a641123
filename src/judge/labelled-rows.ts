import { z } from 'zod'
import { ReplayerError } from '../system/errors.ts'
import { requireText, shown } from '../system/files/read.ts'
import { firstFault } from '../system/files/schema-fault.ts'

const row = z.object({
  id: z.union([z.string(), z.number().transform(String)]),
  text: z.string(),
  items: z.array(z.object({ item: z.string().trim().min(1), met: z.boolean() })).min(1),
})

export type LabelledRow = z.infer<typeof row>

const SHAPE = 'Each line must be like {"id": "a", "text": "the answer", "items": [{"item": "…", "met": true}]}.'

export function readLabelledRows(file: string): LabelledRow[] {
  const rows = requireText(file)
    .split('\n')
    .flatMap((line, index) => {
      if (!line.trim()) return []
      try {
        return row.parse(JSON.parse(line))
      } catch (error) {
        const cause = error instanceof z.ZodError ? firstFault(error).message : 'this is not JSON'
        throw new ReplayerError(`${shown(file)}:${index + 1}: ${cause}. ${SHAPE}`)
      }
    })
  if (!rows.length) throw new ReplayerError(`${shown(file)} has no rows. ${SHAPE}`)
  return rows
}
