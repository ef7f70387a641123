import { claudeEntries, claudeModel, isClaudeMessage, isSubagent } from '../reading/claude-code-event.ts'
import { contentText } from '../reading/content.ts'
import { buildRounds, type Entry } from '../reading/rounds.ts'
import { type Fields, fieldsOf, type Row, textOf } from '../reading/rows.ts'
import type { Transcript } from '../transcript.ts'

interface Line {
  row: Row
  type?: string
  parent?: string
  entries: Entry[]
}

export const marks = [/"(?:parentUuid|leafUuid)"\s*:/, /"type"\s*:\s*"(?:queue-operation|file-history-snapshot)"/]

export function detect(objects: Fields[]): boolean {
  return objects.some(isClaudeMessage)
}

export function readTranscript(rows: Row[]): Transcript {
  // A resumed session repeats lines.
  const lines = new Map<string, Line>()
  for (const row of rows) {
    const { uuid, type, parentUuid, logicalParentUuid } = fieldsOf(row.value)
    const id = textOf(uuid) ?? row.at
    if (lines.has(id)) continue
    lines.set(id, {
      row,
      type: textOf(type),
      parent: textOf(parentUuid ?? logicalParentUuid),
      entries: claudeEntries(row),
    })
  }
  const kept = withoutRewound(lines)
  return { rounds: buildRounds(entriesOf(kept)), showsCalls: true, model: claudeModel(kept.map(({ row }) => row)) }
}

/** A slash command is the user's message only where the model takes it up. `/cost` and `/exit` are not. */
function* entriesOf(lines: Line[]): Generator<Entry> {
  let command: string | undefined
  for (const { row, type, entries } of lines) {
    if (type === 'user' && !isSubagent(row)) {
      const text = contentText(fieldsOf(fieldsOf(row.value).message).content)
      if (text.startsWith('<command-'))
        command = [tagged(text, 'command-name'), tagged(text, 'command-args')].join(' ').trim()
      else if (text.startsWith('<local-command-') || entries.length) command = undefined
    } else if (command && type === 'assistant' && entries.length && !isSubagent(row)) {
      yield { kind: 'user', text: command }
      command = undefined
    }
    yield* entries
  }
}

function tagged(text: string, tag: string): string {
  return text.split(`<${tag}>`, 2)[1]?.split(`</${tag}>`, 1)[0] ?? ''
}

/**
 * Lines form a tree. Parallel calls branch it too, so a branch off the path to the last message
 * counts as rewound only from a prompt on.
 */
function withoutRewound(lines: Map<string, Line>): Line[] {
  const all = [...lines.values()]
  const parentOf = (line: Line): Line | undefined => (line.parent ? lines.get(line.parent) : undefined)
  const isPrompt = (line: Line): boolean => line.entries[0]?.kind === 'user'
  const live = new Set<Line>()
  let at = all.findLast(({ row, type }) => (type === 'user' || type === 'assistant') && !isSubagent(row))
  for (; at && !live.has(at); at = parentOf(at)) live.add(at)
  const isFirstPrompt = (line: Line): boolean => isPrompt(line) && fieldsOf(line.row.value).parentUuid === null
  const startedOver = [...live].some(isFirstPrompt)
  const attached = new Set(live)
  const rewound = new Set<Line>()
  for (const line of all) {
    if (live.has(line)) continue
    const parent = parentOf(line)
    if (parent ? !attached.has(parent) : !(startedOver && isFirstPrompt(line))) continue
    attached.add(line)
    if (isPrompt(line) || (parent && rewound.has(parent))) rewound.add(line)
  }
  return all.filter((line) => !rewound.has(line))
}
