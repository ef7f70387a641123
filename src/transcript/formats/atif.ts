import { z } from 'zod'
import { contentText, withoutContext } from '../reading/content.ts'
import { flagsFailure, resultOf } from '../reading/failure.ts'
import { buildRounds, buildTranscript, delegated, type Entry, stopEntries } from '../reading/rounds.ts'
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
import { callsOf, type Transcript } from '../transcript.ts'

const stepSchema = z.object({
  source: z.enum(['system', 'user', 'agent']),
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

export function readTranscript(rows: Row[]): Transcript {
  const row = onlyRow(rows)
  const { schema_version, agent, continued_trajectory_ref } = fieldsOf(row.value)
  if (!/^ATIF-v1\b/i.test(textOf(schema_version) ?? 'ATIF-v1')) throw new Damage('schema_version is not ATIF 1.x')
  const entries = trajectoryEntries(row, new Set())
  if (continued_trajectory_ref) entries.push({ kind: 'cut' })
  const named = elementsAt(row, 'steps').map(({ value }) => textOf(fieldsOf(value).model_name))
  return {
    ...buildTranscript(entries),
    showsCalls: true,
    model: textOf(fieldsOf(agent).model_name) ?? named.find(Boolean),
  }
}

/** `made` gathers the file's calls so far, since a subagent may be handed copies of them as its context. */
function trajectoryEntries(row: Row, made: Set<string>, isSubagent = false): Entry[] {
  const subagents = new Map<string, Row>()
  for (const subagent of elementsAt(row, 'subagent_trajectories')) {
    const id = textOf(fieldsOf(subagent.value).trajectory_id)
    subagents.set(id && !subagents.has(id) ? id : subagent.at, subagent)
  }
  const take = (id = ''): Entry[] => {
    const subagent = subagents.get(id)
    subagents.delete(id)
    return subagent ? subagentEntries(subagent, made) : []
  }
  const entries = elements(child(row, 'steps')).flatMap((step) => {
    const references = resultsOf(step).flatMap((result) => elementsAt(result, 'subagent_trajectory_ref'))
    const own = stepEntries(step)
    const calls = own.filter(({ kind }) => kind === 'call').map((call) => JSON.stringify(call))
    const copied = isSubagent && fieldsOf(step.value).is_copied_context
    const repeated = copied && calls.length > 0 && calls.every((call) => made.has(call))
    for (const call of calls) made.add(call)
    return [...(repeated ? [] : own), ...references.flatMap(({ value }) => take(textOf(fieldsOf(value).trajectory_id)))]
  })
  return [...entries, ...[...subagents.keys()].flatMap((id) => take(id))]
}

/** Ids are unique only within a trajectory, so a subagent's calls meet their results before they join the parent's. */
function subagentEntries(row: Row, made: Set<string>): Entry[] {
  const calls = callsOf(buildRounds(trajectoryEntries(row, made, true)))
  return delegated(
    calls.flatMap(({ name, arguments: given, status, result }, i): Entry[] => {
      const id = `${row.at} ${i}`
      const call: Entry = { kind: 'call', id, name, arguments: given }
      return status === 'stuck' ? [call] : [call, { kind: 'result', id, text: result, failed: status === 'error' }]
    }),
  )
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
  if (step.source !== 'agent') {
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
    ...observed,
    ...stopEntries(step.is_copied_context ? 'incomplete' : textOf(extra.stop_reason ?? extra.finish_reason)),
  ]
  return extra.is_sidechain ? delegated(entries) : entries
}
