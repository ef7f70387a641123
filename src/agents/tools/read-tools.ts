import path from 'node:path'
import picomatch from 'picomatch'
import { z } from 'zod'
import { contentOf } from '../../recording/tracked-files.ts'
import { filesBelow, isFolder, namesIn, statOf } from '../../system/files/walk.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { withinTime } from '../../system/text/run-pattern.ts'
import { clip } from '../../system/text/shorten.ts'
import { defineTool, type Tool } from '../loop/tool.ts'
import type { FileAccess } from './file-access.ts'

const MOST_LISTED = 200
const MOST_BYTES = 10 * 1024 * 1024
const SEARCH_MS = 10_000

export function textAt(location: string, name: string): string {
  const stat = statOf(location)
  if (!stat?.isFile())
    throw new Error(stat ? `${name} is not a file. Use ls.` : `No such file: ${name}. Use glob to find it.`)
  const content = stat.size <= MOST_BYTES ? contentOf(location) : undefined
  if (typeof content !== 'string') throw new Error(`${name} is binary, or over 10 MB.`)
  return content
}

function listing(lines: readonly string[], none: string): string {
  const more = lines.length > MOST_LISTED ? ['There are more. Narrow the request.'] : []
  return [...lines.slice(0, MOST_LISTED), ...more].join('\n') || none
}

function filesUnder(access: FileAccess, given: string | undefined, glob = '**'): string[] {
  const isMatch = picomatch(glob, { dot: true })
  return (given ? [access.locate(given)] : access.roots).flatMap((start) => {
    if (statOf(start)?.isFile()) return start
    if (given && !isFolder(start)) throw new Error(`No such folder: ${given}.`)
    return filesBelow(start, (name) => !access.allows(path.join(start, name)))
      .filter((name) => isMatch(name) || isMatch(path.basename(name)) || isMatch(access.nameOf(path.join(start, name))))
      .map((name) => path.join(start, name))
  })
}

/** Secrets are removed from the whole text first, since one page or line of a private key is no longer recognisable. */
function linesAt(location: string, name: string, redact: Redact): string[] {
  const keepingLines = (key: string): string => `[REDACTED]${key.replace(/[^\n]/g, '')}`
  const text = textAt(location, name).replace(
    /-----BEGIN [A-Z ]{0,40}PRIVATE KEY-----[^-]{0,20000}(-----END [A-Z ]{0,40}PRIVATE KEY-----)?/g,
    keepingLines,
  )
  return redact(text).replace(/\n$/, '').split('\n')
}

function grep(access: FileAccess, files: readonly string[], pattern: RegExp, redact: Redact): string[] {
  const found: string[] = []
  for (const file of files) {
    const content = (statOf(file)?.size ?? 0) <= MOST_BYTES && contentOf(file)
    if (typeof content !== 'string' || !pattern.test(content)) continue
    const name = access.nameOf(file)
    for (const [index, line] of linesAt(file, name, redact).entries()) {
      if (pattern.test(line)) found.push(`${name}:${index + 1}: ${clip(line, 300)}`)
      if (found.length > MOST_LISTED) return found
    }
  }
  return found
}

/** `read_file`, `ls`, `glob` and `grep`. */
export function readTools(access: FileAccess, redact: Redact): Tool[] {
  const within = z.string().optional().describe('A folder or file. By default, everywhere.')
  return [
    defineTool(
      'read_file',
      'Reads a text file, with line numbers.',
      z.object({
        path: z.string(),
        offset: z.int().min(1).default(1).describe('The first line.'),
        limit: z.int().min(1).max(2000).default(400),
      }),
      ({ path: name, offset, limit }) => {
        const lines = linesAt(access.locate(name), name, redact)
        const page = lines
          .slice(offset - 1, offset - 1 + limit)
          .map((line, index) => `${offset + index}: ${clip(line, 2000)}`)
        return [...page, ...(page.length < lines.length ? [`(The file has ${lines.length} lines.)`] : [])].join('\n')
      },
    ),
    defineTool('ls', 'Lists a folder.', z.object({ path: z.string().default('.') }), ({ path: name }) => {
      const folder = access.locate(name)
      if (!isFolder(folder)) throw new Error(`No such folder: ${name}.`)
      const entries = namesIn(folder)
        .map((entry) => path.join(folder, entry))
        .filter((entry) => access.allows(entry))
      const others = folder === access.roots[0] ? access.roots.slice(1) : []
      const names = [...entries, ...others].map((entry) => `${path.basename(entry)}${isFolder(entry) ? '/' : ''}`)
      return listing([...new Set(names)], 'The folder is empty.')
    }),
    defineTool(
      'glob',
      'Finds files by a pattern such as **/*.yml.',
      z.object({ pattern: z.string().min(1), path: within }),
      (input) =>
        listing(
          withinTime(SEARCH_MS, () => filesUnder(access, input.path, input.pattern)).map((file) => access.nameOf(file)),
          'No file matches.',
        ),
    ),
    defineTool(
      'grep',
      'Finds the lines that match a JavaScript regular expression.',
      z.object({
        pattern: z.string().min(1),
        path: within,
        glob: z.string().min(1).optional(),
        ignore_case: z.boolean().default(false),
      }),
      (input) => {
        const pattern = new RegExp(input.pattern, input.ignore_case ? 'im' : 'm')
        return listing(
          withinTime(SEARCH_MS, () => grep(access, filesUnder(access, input.path, input.glob), pattern, redact)),
          'No line matches.',
        )
      },
    ),
  ]
}
