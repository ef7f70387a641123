// What is kept of a capture. Nothing is added or reordered: vendors' prompts, paths and bulk are cut.
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

const SAMPLES = fileURLToPath(new URL('../../tests/samples/transcripts', import.meta.url))
const CUT = '[cut]'

/** Fields that hold a vendor's prompt, the machine's details or statistics. */
const BULK =
  /^(?:rendered|hookTextLead|toolRefusal|base_instructions|replacement_history|retained_\w+|guardian_history|usage|modelUsage|subagent_stats|toolStats|parsed_cmd|content_item_metadata|permissionDecision|tool_result_meta|turn_attribution|context_window|turnPosition)$/
const CONTEXT =
  /^(?:api-request.*|last-prompt|atis-latch|cost-state|tools-used|mode|init|world_state|turn_context|token_\w+|thread_settings_applied|additional_tools|developer)$/
const MESSAGE_ATTACHMENTS = /^(?:queued_command|structured_output|invoked_skills|file|max_turns_reached)$/
const PROMPTS = [
  /(?<=^This tool executes a given shell command|^Activates a specialized agent skill|^Invoke a subagent|^Call this tool to submit|^Reads and returns the content).*/s,
  /(?<=<session_context>).*(?=<\/session_context>)/s,
  /(?<=<environment_context>).*(?=<\/environment_context>)/s,
  /(?<=<local-command-caveat>).*(?=<\/local-command-caveat>)/s,
  /(?<=^This session is being continued from a previous conversation).*/s,
  /(?<=^Another language model started to solve this problem).*?(?=\n)/,
  /(?<=^Output token limit hit\.).*/s,
  /(?<=\[Subagent hand-back\]).*/,
  /(?<=^Async agent launched successfully\.).*/s,
  /(?<=<note>).*(?=<\/note>)/s,
  /(?<=don't ask mode\.).*/s,
  /(?<=\n\n)This tool's input schema.*/s,
  /(?<=\.) Read the answers carefully.*/s,
]

const kindOf = (line) =>
  (line.payload?.role === 'developer' && 'developer') || line.payload?.type || line.subtype || line.type

const shortened = (text) => text.replace(/^(.+\n)\1{3,}/gm, `$1${CUT}\n`)

/** The keys stay, so that a reader is still tried on the line's shape. */
function hollow(fields, depth = 0) {
  const emptied = (value) => {
    if (typeof value === 'string') return value.length > 40 ? CUT : value
    if (value === null || typeof value !== 'object') return value
    return Array.isArray(value) ? [] : depth ? hollow(value, depth - 1) : {}
  }
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, emptied(value)]))
}

/** Only the scenes about usage keep these. */
const FIGURES = /^(?:usage|modelUsage|cost-state|token_count)$/

function trimmed(lines, hide, whole, figures) {
  const kinds = new Set()
  const kept = lines.flatMap((line) => {
    const { type, uuid, parentUuid, isSidechain, agentId, attachment } = line
    const kind = kindOf(line)
    if (attachment && !MESSAGE_ATTACHMENTS.test(attachment.type))
      return {
        parentUuid,
        isSidechain,
        agentId,
        type,
        uuid,
        attachment: whole ? hollow(attachment) : { type: attachment.type },
      }
    if (type === 'init') return line
    if (kind === 'init')
      return {
        type,
        subtype: kind,
        session_id: line.session_id,
        model: line.model,
        claude_code_version: line.claude_code_version,
      }
    if (!CONTEXT.test(kind) || (figures && FIGURES.test(kind))) return line
    // One of each kind is enough, and in one scene.
    if (!whole || kinds.has(kind)) return []
    kinds.add(kind)
    return hollow(line, line.payload ? 1 : 0)
  })
  const cut = (key, value) => {
    if (BULK.test(key) && !(figures && FIGURES.test(key))) return undefined
    if (typeof value !== 'string') return value
    return PROMPTS.reduce((text, prompt) => text.replace(prompt, CUT), shortened(value))
  }
  return kept.map((line) => `${hide(JSON.stringify(line, cut))}\n`).join('')
}

/** `saved` is the client's folder of sessions. The scene with no name gives the sample that stands for each format. */
export function keep({ root, saved, stream, type, formats, name }) {
  const hide = (text) => text.replaceAll(root, '').replaceAll(root.replace(/\W/g, '-'), '')
  const write = (file, text) => {
    fs.mkdirSync(path.dirname(file), { recursive: true })
    fs.writeFileSync(file, text)
  }
  const folder = path.join(SAMPLES, type, name)
  if (name) fs.rmSync(folder, { recursive: true, force: true })
  const [streamFile, sessionFile] = name
    ? ['stream.jsonl', 'session.jsonl'].map((file) => path.join(folder, file))
    : formats.map((format) => path.join(SAMPLES, `${format}.jsonl`))
  if (stream.length) write(streamFile, trimmed(stream, hide, !name, name === 'usage'))

  const files = fs.readdirSync(saved, { recursive: true }).filter((file) => /\.(?:jsonl|txt)$/.test(file))
  // A session stands above its side files, and a rollout is named for when it began.
  const depth = (file) => file.split('/').length
  files.sort((a, b) => depth(a) - depth(b) || a.localeCompare(b))
  for (const file of files) {
    const text = fs.readFileSync(path.join(saved, file), 'utf8')
    const target = file === files[0] ? sessionFile : path.join(folder, path.relative(path.dirname(files[0]), file))
    if (file.endsWith('.txt')) write(target, shortened(hide(text)))
    else write(target, trimmed(text.trim().split('\n').map(JSON.parse), hide, !name, name === 'usage'))
  }
}
