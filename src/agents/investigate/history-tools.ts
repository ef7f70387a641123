import { z } from 'zod'
import type { Commit, History } from '../../sandbox/history.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { clip } from '../../system/text/shorten.ts'
import { defineTool, type Tool } from '../loop/tool.ts'
import { describeDiff, redactLines, safeDiffs } from '../tools/diff.ts'

/** How many commits one call of `git_log` looks through. */
const MOST_SEARCHED = 2000
const CONTEXT = 3
const short = (id: string): string => id.slice(0, 12)

/** Cuts a diff that holds a whole file down to the lines near its changes. */
function nearChanges(file: string): string {
  const all = file.replace(/\n$/, '').split('\n')
  const start = all.findIndex((line) => line.startsWith('@@ '))
  if (start < 0) return file
  const lines = all.slice(start + 1)
  const kept = all.slice(0, start)
  let [before, after, wasNear] = [1, 1, false]
  for (const [i, line] of lines.entries()) {
    const isNear = lines.slice(Math.max(0, i - CONTEXT), i + CONTEXT + 1).some((one) => /^[-+]/.test(one))
    if (isNear) kept.push(...(wasNear ? [] : [`@@ -${before} +${after} @@`]), line)
    wasNear = isNear
    if (/^[- ]/.test(line)) before++
    if (/^[+ ]/.test(line)) after++
  }
  return `${kept.join('\n')}\n`
}

/** `git_log`, `git_show` and `git_blame`. */
export function historyTools(history: History, redact: Redact): Tool[] {
  const commit = z.string().default('HEAD').describe('An ID, or HEAD. It may end in ^ or ~N.')
  const within = z.string().default('.').describe('A file or folder.')
  const note = history.isShallow ? '\n(The checkout is shallow: its oldest commit stands for all before it.)' : ''
  const describe = ({ id, date, author, message }: Commit): string =>
    redact(`${short(id)} ${date} ${author}: ${message}`)
  return [
    defineTool(
      'git_log',
      `Lists the commits that led to this code, newest first, looking back ${MOST_SEARCHED} from "commit". Commands see no history.`,
      z.object({
        path: within,
        commit,
        search: z.string().default('').describe('Text that the message or its author must hold.'),
        limit: z.int().min(1).max(100).default(20),
      }),
      async (input, signal) => {
        const found: string[] = []
        for (const one of await history.log(input.commit, input.path, MOST_SEARCHED, signal)) {
          // The redacted text is searched, or a search could spell a secret out.
          const text = describe(one)
          if (text.toLowerCase().includes(input.search.toLowerCase())) found.push(clip(text.split('\n')[0] ?? '', 250))
          if (found.length === input.limit) break
        }
        return (found.join('\n') || 'No commits.') + note
      },
    ),
    defineTool(
      'git_show',
      "Shows a commit's message and changes.",
      z.object({ commit, path: within }),
      async (input, signal) => {
        const shown = await history.show(input.commit, input.path, signal)
        const diff = describeDiff(safeDiffs(shown.diff, redact, history.hidden).map(nearChanges))
        return `${clip(describe(shown.commit), 1800)}${note}\n\n${diff}`
      },
    ),
    defineTool(
      'git_blame',
      'Shows a file as it was at a commit, each line with the commit that last changed it.',
      z.object({
        path: z.string(),
        commit,
        offset: z.int().min(1).default(1).describe('The first line.'),
        limit: z.int().min(1).max(400).default(100),
      }),
      async ({ path, commit, offset, limit }, signal) => {
        const lines = await history.blame(commit, path, signal)
        const page = redactLines(
          lines.map(({ text }) => text),
          redact,
        )
          .map((text, i) => `${short(lines[i]?.id ?? '')} ${i + 1}: ${clip(text, 500)}`)
          .slice(offset - 1, offset - 1 + limit)
        return [...page, `(The file has ${lines.length} lines.)`].join('\n') + note
      },
    ),
  ]
}
