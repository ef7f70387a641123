import { z } from 'zod'
import { lineEndOf, rewriteFile } from '../../system/files/edit.ts'
import { withLf } from '../../system/files/read.ts'
import { writeFile } from '../../system/files/write.ts'
import { defineTool, type Tool } from '../loop/tool.ts'

/** `write_file` and `edit_file`. `locate` gives the real location of a path that may be written, and throws for any other. */
export function writeTools(locate: (given: string) => string, where: string): Tool[] {
  return [
    defineTool(
      'write_file',
      `Creates or replaces a file ${where}.`,
      z.object({ path: z.string(), content: z.string() }),
      ({ path, content }) => {
        writeFile(locate(path), content)
        return `Wrote ${path}.`
      },
    ),
    defineTool(
      'edit_file',
      `Replaces one exact piece of text in a file ${where}.`,
      z.object({ path: z.string(), old_text: z.string().min(1), new_text: z.string() }),
      ({ path, old_text, new_text }) => {
        rewriteFile(locate(path), (text) => {
          if (text === undefined) throw new Error(`No such file: ${path}.`)
          const asInFile = (piece: string): string => withLf(piece).replaceAll('\n', lineEndOf(text))
          const parts = text.split(asInFile(old_text))
          if (parts.length !== 2)
            throw new Error(`old_text occurs ${parts.length - 1} times in ${path}, and must occur once.`)
          return parts.join(asInFile(new_text))
        })
        return `Edited ${path}.`
      },
    ),
  ]
}
