import { CREDENTIALS } from '../../system/files/walk.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { clip } from '../../system/text/shorten.ts'
import { safeLines } from '../logs/clean.ts'
import { RESULT_ROOM } from '../loop/run-agent.ts'

const MARK = /^(?:@@ [^@]*@@ ?|[-+ ])/
const CUT_NOTE = '\n(The rest of this file is left out.)\n'

/** A line of a hunk, parted from the sign or the hunk header before it. */
interface Line {
  mark: string
  text: string
}

/** The lines of one version of a file that hold a secret, each with its redacted text. */
function secretsOf(version: readonly Line[], redact: Redact): [Line, string][] {
  const text = version.map((line) => `${line.text}\n`).join('')
  const block = { first: 1, count: version.length, text, before: '', after: '' }
  const [plain, safe] = [safeLines(block), safeLines(block, redact)]
  return version.flatMap((line, i) => (plain[i]?.text === safe[i]?.text ? [] : [[line, safe[i]?.text ?? '']]))
}

/** A whole file's lines, redacted, each at its own place. */
export function redactLines(texts: readonly string[], redact: Redact): string[] {
  const lines = texts.map((text) => ({ mark: '', text }))
  const safe = new Map(secretsOf(lines, redact))
  return lines.map((line) => safe.get(line) ?? line.text)
}

/** A sign before each line disguises a secret of several lines, so the old and the new text are searched without. */
function redactHunks(hunks: string, redact: Redact): string {
  const lines = hunks.split('\n').map((line): Line => {
    const mark = MARK.exec(line)?.[0] ?? ''
    return { mark, text: line.slice(mark.length) }
  })
  const versions = ['+', '-'].map((other) => lines.filter(({ mark }) => mark && mark !== other))
  const safe = new Map(versions.flatMap((version) => secretsOf(version, redact)))
  return lines.map((line) => line.mark + (safe.get(line) ?? line.text)).join('\n')
}

function safeFile(file: string, redact: Redact, hidden: readonly string[]): string {
  const [header = ''] = file.split('\n', 1)
  if (header.split(/"? "?b\/|["/]/).some((name) => CREDENTIALS.test(name)))
    return redact(`${header}\n(A credential file: its changes are hidden.)\n`)
  if (hidden.some((folder) => ['a', 'b'].some((side) => header.replaceAll('"', '').includes(` ${side}/${folder}/`))))
    return "(A file of the project's cases is hidden.)\n"
  const start = file.indexOf('\n@@ ')
  return redact(start < 0 ? file : file.slice(0, start) + redactHunks(file.slice(start), redact))
}

/** Each file's part of a diff, redacted, and without the changes to credential files and to the `hidden` folders. */
export function safeDiffs(diff: string, redact: Redact, hidden: readonly string[]): string[] {
  return diff.trim() ? diff.split(/(?<=\n)(?=diff --git )/).map((file) => safeFile(file, redact, hidden)) : []
}

/** The length to which the longest texts must be cut for all to fit. */
function fairLength(texts: readonly string[]): number {
  let left = RESULT_ROOM
  for (const [i, length] of texts
    .map((text) => text.length)
    .sort((a, b) => a - b)
    .entries()) {
    const share = Math.floor(left / (texts.length - i))
    if (length > share) return share
    left -= length
  }
  return RESULT_ROOM
}

/** A diff as the model may see it. It cannot ask for a part, so a long file must not crowd out the others. */
export function describeDiff(files: readonly string[]): string {
  const most = fairLength(files)
  const cut = files.map((file) =>
    file.length <= most ? file : clip(file, Math.max(most - CUT_NOTE.length, file.indexOf('\n') + 2)) + CUT_NOTE,
  )
  if (cut.join('').length <= RESULT_ROOM) return cut.join('')
  const names = files.map((file) => file.split('\n', 1)[0]?.replace(/^diff --git .*? "?b\//, ''))
  return `The diff is too large to show. It changes:\n${names.join('\n')}`
}
