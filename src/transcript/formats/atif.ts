import { z } from 'zod'
import { holdsCall, strayCalls } from '../reading/call-signs.ts'
import { contentText, withoutContext } from '../reading/content.ts'
import { flagsFailure, resultOf } from '../reading/failure.ts'
import { usageIn } from '../reading/figures.ts'
import { buildTranscript, delegated, type Entry, missingStop, stopEntries } from '../reading/rounds.ts'
import {
  anyJson,
  argumentsOf,
  child,
  Damage,
  elements,
  elementsAt,
  type Fields,
  fieldsOf,
  listed,
  maybeText,
  onlyRow,
  type Row,
  read,
  textOf,
} from '../reading/rows.ts'
import type { SideFiles } from '../reading/side-files.ts'
import { unread } from '../reading/unread.ts'
import { callsOf, type Transcript, type Usage } from '../transcript.ts'
import { sumUsage } from '../usage.ts'

const stepSchema = z.object({
  source: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['system', 'user', 'agent', 'assistant'])),
  message: z.union([z.string(), z.array(z.custom())]).nullish(),
  is_copied_context: z.boolean().nullish(),
})
const callSchema = z.object({ tool_call_id: maybeText, function_name: z.string().min(1), arguments: anyJson })
const resultSchema = z.object({ source_call_id: maybeText, content: anyJson, extra: anyJson })

export const marks = [/"schema_version"\s*:\s*"ATIF/]

export function detect(objects: Fields[]): boolean {
  return objects.some(
    (row) =>
      /^ATIF/i.test(textOf(row.schema_version) ?? '') ||
      ('agent' in row && listed(row, 'steps').some((step) => 'source' in step && 'step_id' in step)),
  )
}

/** What a trajectory shares with its subagents. */
interface Run {
  /** The calls so far, since a subagent may be handed copies of them as its context. */
  made: Set<string>
  /** The side files that have been read, since a file may refer to itself. */
  opened: Set<string>
  /** What each trajectory's own steps took. */
  usages: (Usage | undefined)[]
  beside?: SideFiles
}

export function readTranscript(rows: Row[], beside?: SideFiles): Transcript {
  const row = onlyRow(rows)
  const { schema_version, agent, continued_trajectory_ref } = fieldsOf(row.value)
  const version = typeof schema_version === 'number' ? `${schema_version}` : (textOf(schema_version) ?? '1')
  if (!/^(?:ATIF[-_ ]?)?v?1\b/i.test(version)) throw new Damage('schema_version is not ATIF 1.x')
  const run: Run = { made: new Set(), opened: new Set(), usages: [], beside }
  const entries = trajectoryEntries(row, run)
  const replies = listed(fieldsOf(row.value), 'steps').filter(
    (step) => step.source === 'agent' && !fieldsOf(step.extra).is_sidechain,
  )
  entries.push(...missingStop(replies.map((step) => stopReasonOf(fieldsOf(step.extra)))))
  if (continued_trajectory_ref) entries.push({ kind: 'cut' })
  const named = elementsAt(row, 'steps').map(({ value }) => textOf(fieldsOf(value).model_name))
  return {
    ...buildTranscript(entries),
    showsCalls: true,
    model: textOf(fieldsOf(agent).model_name) ?? named.find(Boolean),
    // Writers differ on whether the final figures hold the subagents'.
    usage: run.usages.length > 1 ? sumUsage(run.usages) : { ...run.usages[0], ...finalUsage(row) },
  }
}

function finalUsage({ value }: Row): Usage | undefined {
  const totals = Object.entries(fieldsOf(fieldsOf(value).final_metrics))
  return sumUsage([usageIn(Object.fromEntries(totals.map(([key, total]) => [key.replace(/^total_/, ''), total])))])
}

function stepsUsage({ value }: Row): Usage | undefined {
  const replies = listed(fieldsOf(value), 'steps').filter(
    (step) =>
      /^(?:agent|assistant)$/i.test(textOf(step.source) ?? '') && !step.is_copied_context && step.llm_call_count !== 0,
  )
  return sumUsage(replies.map(({ metrics }) => usageIn(metrics)))
}

function stopReasonOf(extra: Fields): string | undefined {
  return textOf(extra.stop_reason ?? extra.finish_reason)
}

function trajectoryEntries(row: Row, run: Run, isSubagent = false): Entry[] {
  const { made } = run
  run.usages.push(stepsUsage(row))
  const subagents = new Map<string, Row>()
  for (const subagent of elementsAt(row, 'subagent_trajectories')) {
    const id = textOf(fieldsOf(subagent.value).trajectory_id)
    subagents.set(id && !subagents.has(id) ? id : subagent.at, subagent)
  }
  const take = (id = ''): Entry[] => {
    const subagent = subagents.get(id)
    subagents.delete(id)
    return subagent ? subagentEntries(subagent, run) : []
  }
  const embedded = new Set(subagents.keys())
  const follow = ({ value, at }: Row): Entry[] => {
    const { trajectory_id, trajectory_path } = fieldsOf(value)
    const id = textOf(trajectory_id) ?? ''
    if (embedded.has(id)) return take(id)
    const file = textOf(trajectory_path) ?? ''
    if (run.opened.has(file)) return []
    const rows = run.beside?.rows(file)
    if (!rows) run.usages.push(undefined)
    if (!rows) return [unread("a subagent's trajectory that is not beside this file", at)]
    run.opened.add(file)
    return subagentEntries(onlyRow(rows), run)
  }
  const entries = elements(child(row, 'steps')).flatMap((step) => {
    const references = resultsOf(step).flatMap((result) => elementsAt(result, 'subagent_trajectory_ref'))
    const own = stepEntries(step)
    const calls = own.filter(({ kind }) => kind === 'call').map((call) => JSON.stringify(call))
    const copied = isSubagent && fieldsOf(step.value).is_copied_context
    const repeated = copied && calls.length > 0 && calls.every((call) => made.has(call))
    for (const call of calls) made.add(call)
    return [...(repeated ? [] : own), ...references.flatMap(follow), ...straysOf(step)]
  })
  return [
    ...entries,
    ...[...subagents.keys()].flatMap((id) => take(id)),
    ...strayCalls(row, ['steps', 'subagent_trajectories']),
  ]
}

/** Ids are unique only within a trajectory, so a subagent's calls meet their results before they join the parent's. */
function subagentEntries(row: Row, run: Run): Entry[] {
  const built = buildTranscript(trajectoryEntries(row, run, true))
  const calls = callsOf(built.rounds)
  const lost = built.unread ? [unread("a part of a subagent's trajectory", row.at)] : []
  return delegated([
    ...lost,
    ...calls.flatMap(({ name, arguments: given, status, result }, i): Entry[] => {
      const id = `${row.at} ${i}`
      const call: Entry = { kind: 'call', id, name, arguments: given }
      return status === 'stuck' ? [call] : [call, { kind: 'result', id, text: result, failed: status === 'error' }]
    }),
  ])
}

function straysOf(step: Row): Entry[] {
  const { source, message } = fieldsOf(step.value)
  const isAgent = !/^(?:user|system)$/i.test(textOf(source) ?? '')
  return [
    ...strayCalls(step, ['observation', 'message', ...(isAgent ? ['tool_calls'] : [])]),
    ...(holdsCall(message) ? [unread("a call in a step's message", step.at)] : []),
    ...strayCalls(child(step, 'observation'), ['results']),
    ...elementsAt(step, 'tool_calls').flatMap((call) => strayCalls(call, ['arguments', 'extra'])),
    ...resultsOf(step).flatMap((result) => [
      ...strayCalls(result, ['content', 'extra']),
      ...(holdsCall({ ...fieldsOf(result.value), content: null, extra: null })
        ? [unread('a call among results', result.at)]
        : []),
    ]),
  ]
}

function resultsOf(step: Row): Row[] {
  return elementsAt(child(step, 'observation'), 'results')
}

function stepEntries(row: Row): Entry[] {
  const step = read(stepSchema, row)
  const fields = fieldsOf(row.value)
  const extra = fieldsOf(fields.extra)
  const text = contentText(fields.message)
  const results = resultsOf(row).map((result) => read(resultSchema, result))
  const flagged = results.length === 1 && (flagsFailure(extra) || extra.tool_result_is_error === true)
  const observed = results.map((result) =>
    resultOf(result.source_call_id, result.content, flagged || flagsFailure(fieldsOf(result.extra))),
  )
  if (step.source === 'user' || step.source === 'system') {
    const late = observed.filter(({ id }) => id)
    if (extra.is_sidechain) return delegated(late)
    const said = step.source === 'user' && withoutContext(text)
    return said ? [...late, { kind: 'user', text: said }] : late
  }
  const calls = elementsAt(row, 'tool_calls').map((call) => read(callSchema, call))
  const [shared] = observed
  // Terminal agents give one observation, tied to no call, for all the calls of a step.
  if (observed.length === 1 && shared && !shared.id)
    for (let i = 1; i < calls.length; i++) observed.push({ ...shared, text: undefined })
  const entries: Entry[] = [
    { kind: 'text', text },
    ...calls.map(
      (call): Entry => ({
        kind: 'call',
        id: call.tool_call_id,
        name: call.function_name,
        arguments: argumentsOf(call.arguments),
      }),
    ),
    // What follows the results of a step's calls is news from the environment.
    ...observed.filter(({ id }, i) => id || !calls.length || i < calls.length),
    ...stopEntries(step.is_copied_context ? 'incomplete' : stopReasonOf(extra)),
  ]
  return extra.is_sidechain ? delegated(entries) : entries
}
