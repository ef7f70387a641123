import { z } from 'zod'
import { type Stretch, unknownKind, withRewoundCalls } from '../reading/client-lines.ts'
import {
  amount,
  finishEntries,
  foreignParts,
  partEntries,
  startsSubagent,
  subagentOf,
  usageOf,
} from '../reading/opencode-part.ts'
import { buildTranscript, delegated, type Entry } from '../reading/rounds.ts'
import {
  child,
  Damage,
  elements,
  type Fields,
  fieldsOf,
  listed,
  onlyRow,
  type Row,
  read,
  textOf,
} from '../reading/rows.ts'
import type { SideFiles } from '../reading/side-files.ts'
import { unread } from '../reading/unread.ts'
import type { Transcript } from '../transcript.ts'

const roleSchema = z.object({ role: z.enum(['user', 'assistant']) })
/** What follows a skill's text where a slash command put that in the user's message. */
const SKILL_FOOTER = /\nBase directory for this skill: [^\n]*[/\\]([^/\\\n]+)\nRelative paths in this skill[^\n]*/

export const marks = [/"sessionID"\s*:\s*"ses_\w+"\s*,\s*"messageID"/, /"info"\s*:\s*\{\s*"id"\s*:\s*"ses_/]

export function detect(objects: Fields[]): boolean {
  return objects.some(
    (session) =>
      Array.isArray(session.messages) &&
      (textOf(fieldsOf(session.info).id)?.startsWith('ses_') ||
        listed(session, 'messages').some(({ info, parts }) => fieldsOf(info).sessionID && Array.isArray(parts))),
  )
}

export function readTranscript(rows: Row[], beside?: SideFiles): Transcript {
  const session = onlyRow(rows)
  if (textOf(infoOf(session).title)?.startsWith('[redacted:'))
    throw new Damage('it was exported with --sanitize, which takes out all that was said')
  const reader = new SessionReader(beside)
  const built = buildTranscript(reader.entriesOf(session))
  const replies = elements(child(session, 'messages'))
    .map(infoOf)
    .filter(({ role }) => role === 'assistant')
  const milliseconds = replies
    .map(({ time }) => amount(fieldsOf(time).completed) - amount(fieldsOf(time).created))
    .reduce((total, one) => total + amount(one), 0)
  const model = textOf(replies.findLast(({ summary }) => !summary)?.modelID)
  return { ...built, showsCalls: true, model, ...usageOf(reader.steps, milliseconds) }
}

const infoOf = (row: Row): Fields => fieldsOf(child(row, 'info').value)
const partsOf = (message: Row): Row[] => elements(child(message, 'parts'))

class SessionReader {
  /** What each request took, those of subagents included. */
  readonly steps: Fields[] = []
  readonly #beside?: SideFiles
  readonly #subagents = new Set<string>()

  constructor(beside?: SideFiles) {
    this.#beside = beside
  }

  entriesOf(session: Row): Entry[] {
    const messages = elements(child(session, 'messages'))
    // `/undo` only marks the place, until the next message deletes what follows it.
    const { messageID } = fieldsOf(infoOf(session).revert)
    const undoneAt = messageID ? messages.findIndex((message) => infoOf(message).id === messageID) : -1
    let before: Fields = {}
    let asked: string | undefined
    let isByHand = false
    const stretches = messages.map((message, index): Stretch => {
      const [last, info] = [before, infoOf(message)]
      const rewound = undoneAt >= 0 && index >= undoneAt
      before = info
      if (read(roleSchema, child(message, 'info')).role === 'assistant') {
        const entries = this.#reply(message)
        return { entries: isByHand ? [] : entries, rewound }
      }
      const parts = partsOf(message).map(({ value }) => fieldsOf(value))
      // A command that the person ran with `!` is stored as a call of the agent's.
      isByHand = parts.some(
        ({ synthetic, text }) => synthetic && text === 'The following tool was executed by the user',
      )
      const entries = userEntries(message)
      const text = entries.find((entry) => entry.kind === 'user')?.text
      // After an overflow, OpenCode sends the last message again.
      if (last.summary === true && text === asked) return { entries: [] }
      asked = text ?? asked
      const isMidRound = last.role === 'assistant' && last.finish === 'tool-calls'
      return {
        entries: entries.map((entry) =>
          isMidRound && entry.kind === 'user' ? { kind: 'help', text: entry.text } : entry,
        ),
        rewound,
      }
    })
    return [...withRewoundCalls(stretches), ...foreignParts([session])]
  }

  #reply(message: Row): Entry[] {
    const info = infoOf(message)
    const parts = partsOf(message)
    const finishes = parts.map(({ value }) => fieldsOf(value)).filter(({ type }) => type === 'step-finish')
    this.steps.push(...(finishes.length ? finishes : [info]))
    if (info.summary === true) return []
    const entries = parts.flatMap((row): Entry[] => {
      const part = fieldsOf(row.value)
      // A request that is tried again starts over in the same message.
      if (part.type === 'step-start') return [{ kind: 'unfinished' }]
      const own = partEntries(row)
      return startsSubagent(part) ? own.toSpliced(1, 0, ...this.#subagent(subagentOf(part), row.at)) : own
    })
    if (info.structured !== undefined) entries.push({ kind: 'data', data: info.structured })
    // Early versions give no reason, only the time at which a reply was complete.
    const reason =
      textOf(info.finish ?? finishes.at(-1)?.reason) ??
      (finishes.length && fieldsOf(info.time).completed ? 'stop' : undefined)
    return [...entries, ...finishEntries(info.error ? undefined : reason)]
  }

  #subagent(id: string | undefined, at: string): Entry[] {
    // A subagent that is resumed has all its calls in one session.
    if (id && this.#subagents.has(id)) return []
    const rows = id && this.#beside?.rows(`${id}.json`)
    if (!rows) return [unread("a subagent, whose session's export is not beside this one", at)]
    this.#subagents.add(id)
    return delegated(this.entriesOf(onlyRow(rows)))
  }
}

function userEntries(message: Row): Entry[] {
  const entries: Entry[] = []
  const said: string[] = []
  for (const row of partsOf(message)) {
    const { type, text, synthetic, ignored, prompt, mime, source, auto } = fieldsOf(row.value)
    if (type === 'text') {
      if (synthetic || ignored) continue
      const typed = textOf(text) ?? ''
      const skill = SKILL_FOOTER.exec(typed)
      if (skill?.[1]) entries.push({ kind: 'skill', name: skill[1] })
      said.push(skill ? `/${skill[1]} ${typed.slice(skill.index + skill[0].length).trim()}`.trim() : typed)
    } else if (type === 'file') {
      const skill = /([^/\\]+)[/\\]SKILL\.md$/.exec(textOf(fieldsOf(source).path) ?? '')?.[1]
      if (skill) entries.push({ kind: 'skill', name: skill })
      if (textOf(mime)?.startsWith('image/')) said.push('[image]')
    } else if (type === 'subtask') said.push(textOf(prompt) ?? '')
    else if (type === 'compaction') {
      if (auto) entries.push({ kind: 'wake' }, { kind: 'unfinished' })
    } else if (type !== 'agent') entries.push(...unknownKind('a part', row, type))
  }
  return said.length ? [{ kind: 'user', text: said.join('\n\n') }, ...entries] : entries
}
