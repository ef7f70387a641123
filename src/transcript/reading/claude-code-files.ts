// What Claude Code keeps beside SESSION.jsonl: SESSION/subagents/ and SESSION/tool-results/.
import { type Line, launchedBy } from './claude-code-run.ts'
import { fieldsOf, type Row, textOf } from './rows.ts'
import type { SideFiles } from './side-files.ts'

/** Only a plain name is taken from a transcript, never a path. */
const NAME = /^[\w-]+$/
const SAVED_RESULT =
  /^(?:<persisted-output>\n|Error: result \()[^\n]{0,1000}[\\/]tool-results[\\/]([\w-]+(?:\.[\w-]+)*\.(?:txt|json))/

/** The session's folder has the name of its file, or its id where only the file was renamed. */
export function folderOf(rows: Row[], beside: SideFiles): string {
  const id = rows.map(({ value }) => textOf(fieldsOf(value).sessionId)).findLast(Boolean) ?? ''
  return NAME.test(id) && beside.list(id).length ? id : beside.stem
}

export function subagentRows(rows: Row[], beside: SideFiles, folder: string): Row[] {
  const inFolder = beside.list(`${folder}/subagents`).filter((file) => /\/agent-[^/]*\.jsonl$/.test(file))
  // Version 2.0 kept them beside the session.
  const older = rows.flatMap((row) => launchedBy(row)?.match(NAME) ?? []).map((id) => `agent-${id}.jsonl`)
  return [...new Set([...inFolder, ...older])]
    .flatMap((file) => beside.rows(file) ?? [])
    .map(({ value, at }) => ({ at, value: { ...fieldsOf(value), isSidechain: true } }))
}

/** Puts each large result in the place of its preview. */
export function restoreResults(lines: Line[], beside: SideFiles, folder: string): void {
  for (const result of lines.flatMap(({ entries }) => entries.filter((entry) => entry.kind === 'result'))) {
    const name = SAVED_RESULT.exec(result.text ?? '')?.[1]
    if (!name) continue
    const file = `${folder}/tool-results/${name}`
    const text = beside.text(file)
    if (text === undefined) beside.warn(`${file} is missing, so only the preview of that result is kept`)
    else result.text = text
  }
}
