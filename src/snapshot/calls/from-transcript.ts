// Rescues the calls of a past run, where it shows all that they returned.
import type { ToolsSettings } from '../../config/tools-settings.ts'
import { NOT_HELD } from '../../recording/snapshot-use.ts'
import { ReplayerError } from '../../system/errors.ts'
import { groupBy } from '../../system/group.ts'
import { readShell, type ShellReading } from '../../system/shell/read-shell.ts'
import { programName } from '../../system/shell/words.ts'
import { SHELLS } from '../../system/shell/wrappers.ts'
import { plural } from '../../system/text/shorten.ts'
import { headerOf } from '../../transcript/reading/failure.ts'
import { type Fields, fieldsOf } from '../../transcript/reading/rows.ts'
import { isToolScript, isTyped, mayRunShell, shellReadingOf } from '../../transcript/shell-calls.ts'
import { type Call, callsOf, describeCall, type Json, type Transcript } from '../../transcript/transcript.ts'
import type { Draft } from '../store.ts'
import type { SnapshotContext } from '../visit.ts'
import { bookFile } from './book.ts'
import { Capture } from './capture.ts'
import { requestOf } from './mcp.ts'

/** How clients mark an output that they shortened, or one that they did not wait for. */
const PARTIAL =
  /<persisted-output>|<tool_output_masked>|^Output too large|^Warning: truncated output|^Total output lines: |(?:[[(<…]|\.\.\.) ?(?:[\w ,]{0,40} )?(?:truncated|omitted|elided)\b[^\n]{0,120}(?:[\])>…]|\.\.\.)|\b(?:output|result|response) (?:was |has been |is )?truncated|^\[Old tool result content cleared\]|^Process running with session ID|^Command (?:running in|(?:was )?moved to (?:the )?)background|^Command (?:timed out|was (?:automatically )?cancelled)|tool terminated command|exceeds maximum allowed tokens|^Command did not complete|^\[image\]/im
/** What a client says in place of a tool's answer. */
const NO_ANSWER =
  /<tool_use_error>|^\[Request interrupted|\bMCP error -3200[01]\b|^(?:Process exited with code|Exit code:?) 1(?:24|29|[3-5]\d)$/im
/** What a client adds to the end of an answer. */
const NOTICES = /(?:(?:^|\n+)(?:Shell cwd was reset to .*|<system-reminder>[\s\S]*?<\/system-reminder>))+\s*$/
const NO_OUTPUT = /^\((?:no output|empty|no content|\w+ completed with no output)\)$/i
const EXIT_CODE = /^(?:Process exited with code|Exit code:?) (\d+)$\n?/im

type Rescued = { file: string; asked: Fields; answer: Fields } | { why: string }

function flawOf({ status, result, refused }: Call): string | undefined {
  if (refused) return 'the client refused them'
  if (status === 'stuck' || result === undefined) return 'the transcript does not hold their output'
  if (NO_ANSWER.test(result)) return 'they were stopped before they answered'
  if (result.includes(NOT_HELD)) return 'they were misses themselves'
  return PARTIAL.test(result) ? 'their output was cut' : undefined
}

/** A client joins a command's two streams, and drops its last line end. */
function outputOf({ status, result = '' }: Call): Fields {
  const header = headerOf(result)
  let text =
    header && result.startsWith('Output:', header.length)
      ? result.slice(header.length).replace(/^Output:\n?/, '')
      : result
  const stated = EXIT_CODE.exec(header)?.[1] ?? (status === 'error' ? EXIT_CODE.exec(text)?.[1] : undefined)
  if (status === 'error') text = text.replace(EXIT_CODE, '')
  const exitCode = Number(stated ?? (status === 'ok' ? 0 : 1))
  const printed = NO_OUTPUT.test(text.trim()) || !text ? '' : text.replace(/\n?$/, '\n')
  return { exitCode, ...(printed && { [exitCode ? 'stderr' : 'stdout']: printed }) }
}

/** The line itself, where a client shows it inside `bash -lc`. */
function innerReading(call: Call): ShellReading {
  const reading = shellReadingOf(call)
  const [shell, flag, script, ...more] = reading.commands[0]?.words ?? []
  const isWrapped =
    shell && SHELLS.test(programName(shell)) && /^-l?c$/.test(flag?.text ?? '') && script?.isKnown && !more.length
  const inner = isWrapped ? readShell(script.text) : undefined
  return inner?.commands.length === reading.commands.length - 1 && reading.commands[0]?.output === 'shown'
    ? inner
    : reading
}

function commandIn(call: Call, { commands: listed }: ToolsSettings): Rescued | undefined {
  if (!mayRunShell(call.name) || isToolScript(call)) return undefined
  const { commands, isSimple } = innerReading(call)
  const own = commands.find(({ words: [first] }) => first && listed.includes(programName(first)))
  const [first, ...args] = own?.words ?? []
  if (!first) return undefined
  if (!isSimple || !own?.isLiteral || isTyped(call))
    return { why: 'a pipe, a variable or another command was on the same line' }
  const asked = { command: [programName(first), ...args.map(({ text }) => text)], input: '' }
  const why = flawOf(call)
  return why ? { why } : { file: bookFile('commands', programName(first)), asked, answer: outputOf(call) }
}

function serverCallIn(call: Call, { mcp }: ToolsSettings): Rescued | undefined {
  const prefixesOf = (name: string): string[] => [
    `mcp__${name}__`,
    `mcp__${name.replaceAll('-', '_')}__`,
    `mcp_${name}_`,
    `${name}_`,
  ]
  const servers = Object.keys(mcp).sort((a, b) => b.length - a.length)
  const [server, prefix] =
    servers
      .flatMap((name) => prefixesOf(name).map((one) => [name, one] as const))
      .find(([, one]) => call.name.startsWith(one)) ?? []
  if (!server || !prefix) return undefined
  const why = mcp[server]?.reads ? 'their server reads frozen state instead' : flawOf(call)
  if (why) return { why }
  const asked = requestOf('tools/call', { name: call.name.slice(prefix.length), arguments: call.arguments })
  const result = {
    content: [{ type: 'text', text: call.result ?? '' }],
    ...(call.status === 'error' && { isError: true }),
  }
  return { file: bookFile('mcp', server), asked, answer: { result } }
}

/** All that a transcript shows of a server's tools is how they were called. */
function guessedTools(requests: readonly Fields[]): Json[] {
  const calls = requests.map(({ params }) => fieldsOf(params))
  return [...groupBy(calls, ({ name }) => String(name))].map(([name, own]) => {
    const given = own.flatMap((one) => Object.entries(fieldsOf(one.arguments)))
    const schemaOf = (value: Json): Json =>
      Array.isArray(value) ? { type: 'array', items: {} } : value === null ? {} : { type: typeof value }
    return {
      name,
      inputSchema: {
        type: 'object',
        properties: Object.fromEntries(given.map(([key, value]) => [key, schemaOf(value)])),
      },
    }
  })
}

/** Adds a transcript's calls of `tools` to a snapshot, and returns lines that say which it could not use. */
export function freezeTranscript(transcript: Transcript, draft: Draft, context: SnapshotContext): string[] {
  const { tools } = context.project.settings
  const calls = callsOf(transcript.rounds).map((call) => ({ ...call, result: call.result?.replace(NOTICES, '') }))
  const all = calls.map((call) => ({
    call,
    ...(serverCallIn(call, tools) ?? commandIn(call, tools) ?? { why: 'they are of nothing under "tools"' }),
  }))
  const used = all.flatMap((one) => ('file' in one ? one : []))
  const left = [...groupBy(all, (one) => ('why' in one ? one.why : undefined))].map(
    ([why, own]) =>
      `  Could not use ${plural(own.length, 'call')}, as ${why}: ${own
        .slice(0, 3)
        .map(({ call }) => describeCall(call, 100))
        .join(', ')}${own.length > 3 ? ', …' : ''}`,
  )
  if (!used.length) {
    const remedy =
      'List its programs and servers under "tools" in replayer.yaml. A command counts only where it stands alone on its line.'
    throw new ReplayerError(
      [`That transcript has no call that can be used, so nothing was changed. ${remedy}`, ...left].join('\n'),
    )
  }
  // What was captured for real is more exact.
  const capture = new Capture({ keepsHeld: true })
  for (const { file, asked, answer } of used) capture.add(file, transcript, asked, answer)
  const servers = groupBy(used, ({ file, asked }) => (asked.method ? file : undefined))
  for (const [file, own] of servers)
    capture.addServer(file, { isGuessed: true, about: {}, tools: guessedTools(own.map(({ asked }) => asked)) })
  const guess = `  A transcript does not describe a server's tools. To add that: npx replayer thaw ${context.testCase.id} --capture -- true`
  return [...capture.store(draft, context), ...left, ...(servers.size ? [guess] : [])]
}
