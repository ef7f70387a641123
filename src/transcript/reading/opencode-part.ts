// The parts of a reply, which OpenCode's stream and its sessions spell alike.
import { z } from 'zod'
import type { Transcript, Usage } from '../transcript.ts'
import { foreignCalls } from './call-signs.ts'
import { unknownKind } from './client-lines.ts'
import { contentText } from './content.ts'
import { type Entry, stopEntries } from './rounds.ts'
import { argumentsOf, child, type Fields, fieldsOf, maybeText, type Row, read, textOf } from './rows.ts'

const toolSchema = z.object({ tool: z.string(), callID: maybeText, state: z.object({ status: z.string() }) })
const SILENT = ['reasoning', 'step-start', 'step-finish', 'snapshot', 'patch', 'retry', 'file']

/** OpenCode records no step limit. It has the model sum up, and say that the limit was reached. */
const STEP_LIMIT =
  /\bmax(?:imum)? (?:number of )?(?:\w+ )?steps\b[^.\n]{0,60}\breached|\breached (?:the|my|its) max(?:imum)? (?:number of )?(?:\w+ )?steps\b/i

const REFUSAL =
  /^The user (?:has specified a rule|rejected permission)|^(?:The arguments provided to the tool are invalid: )?Model tried to call unavailable tool/

export function partEntries(row: Row): Entry[] {
  const { type, synthetic, ignored } = fieldsOf(row.value)
  if (type === 'tool') return toolEntries(row)
  if (type !== 'text') return SILENT.includes(textOf(type) ?? '') ? [] : unknownKind('a part', row, type)
  if (synthetic || ignored) return []
  const text = read(z.string(), child(row, 'text'))
  const said: Entry = { kind: 'text', text }
  return STEP_LIMIT.test(text.slice(0, 400)) ? [said, { kind: 'cut' }] : [said]
}

export function foreignParts(rows: readonly Row[]): Entry[] {
  return foreignCalls(rows, ({ type }, key) => (key ? type === 'tool' && /^parts?$/.test(key) : type === 'tool_use'))
}

function toolEntries(row: Row): Entry[] {
  const {
    tool,
    callID,
    state: { status },
  } = read(toolSchema, row)
  const { input, output, error, metadata } = fieldsOf(child(row, 'state').value)
  const { exit, interrupted, output: partial } = fieldsOf(metadata)
  // Some providers give every call the same ID.
  const id = `${callID} ${row.at}`
  // A call of a tool that is not on offer becomes one of `invalid`, which completes.
  const asked = tool === 'invalid' ? textOf(fieldsOf(input).tool) : undefined
  const call: Entry = { kind: 'call', id, name: asked ?? tool, arguments: asked ? {} : argumentsOf(input) }
  if (status !== 'completed' && status !== 'error') return [call]
  // A command completes whatever its exit code, which is null where it was killed.
  const failed = status === 'error' || tool === 'invalid' || (exit !== undefined && exit !== 0)
  const text = interrupted && partial ? `${contentText(partial)}\n${contentText(error)}` : contentText(error ?? output)
  return [call, { kind: 'result', id, text, failed, refused: failed && REFUSAL.test(text) }]
}

/** What a step's reason to finish means for the answer. `unknown` is a reply whose connection closed early. */
export function finishEntries(reason: string | undefined): Entry[] {
  return !reason || reason === 'unknown' ? [{ kind: 'cut' }] : stopEntries(reason)
}

/** The words of an `error` line of the stream. */
export function errorIn({ type, error }: Fields): string | undefined {
  const { name, data, message } = fieldsOf(error)
  return type === 'error' ? (textOf(fieldsOf(data).message ?? message) ?? JSON.stringify(error ?? name)) : undefined
}

/** Whether a part is a call that started a subagent. One that was refused has no session. */
export function startsSubagent({ tool, state }: Fields): boolean {
  return tool === 'task' && (fieldsOf(state).status !== 'error' || subagentOf({ state: state ?? null }) !== undefined)
}

export function subagentOf({ state }: Fields): string | undefined {
  return textOf(fieldsOf(fieldsOf(state).metadata).sessionId)
}

export const amount = (figure: unknown): number => (typeof figure === 'number' ? Math.max(figure, 0) : 0)

/** Adds up steps. OpenCode counts cached tokens apart from input, and reasoning apart from output. */
export function usageOf(steps: readonly Fields[], milliseconds = 0): Pick<Transcript, 'usage'> {
  const sum = (figures: (step: Fields, tokens: Fields, cache: Fields) => unknown[]): number =>
    steps
      .flatMap((step) => figures(step, fieldsOf(step.tokens), fieldsOf(fieldsOf(step.tokens).cache)))
      .reduce<number>((total, figure) => total + amount(figure), 0)
  const all: Usage = {
    inputTokens: sum((_, { input }, { read, write }) => [input, read, write]),
    cachedTokens: sum((_, __, { read }) => [read]),
    // `total`, where there is one, shows whether a version counted reasoning in the output already.
    outputTokens: sum((_, { total, input, output, reasoning }, { read, write }) =>
      total === amount(input) + amount(output) + amount(read) + amount(write) ? [output] : [output, reasoning],
    ),
    cost: Number(sum(({ cost }) => [cost]).toFixed(8)),
    seconds: milliseconds / 1000,
  }
  // It writes zero for what it does not know, such as the price of a model.
  const known = Object.entries(all).filter(([, figure]) => Number(figure) > 0)
  return known.length ? { usage: Object.fromEntries(known) } : {}
}

/** How OpenCode spells a server's name in those of its tools. */
export const serverPrefix = (server: string): string => `${server.replace(/[^\w-]/g, '_')}_`

/** OpenCode's own tools with an underscore, which a server named `apply` or `plan` must not claim. */
const BUILT_IN = /^(?:apply_patch|plan_(?:enter|exit)|(?:list|read)_mcp_\w+)$/

/** Renames `metrics_query` to `mcp__metrics__query`. No file of OpenCode's says which words name a server. */
export function withServerNames(transcript: Transcript, servers: readonly string[]): Transcript {
  const longestFirst = servers.toSorted((a, b) => b.length - a.length)
  const named = (name: string): string => {
    const server = !BUILT_IN.test(name) && longestFirst.find((one) => name.startsWith(serverPrefix(one)))
    return server ? `mcp__${server}__${name.slice(server.length + 1)}` : name
  }
  const rounds = transcript.rounds.map((round) => ({
    ...round,
    steps: round.steps.map((step) => (step.type === 'call' ? { ...step, name: named(step.name) } : step)),
  }))
  return { ...transcript, rounds }
}
