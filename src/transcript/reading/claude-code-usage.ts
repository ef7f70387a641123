import type { Json, Transcript, Usage } from '../transcript.ts'
import { sumUsage, totalTokens, UsageMeter } from '../usage.ts'
import { isSubagent } from './claude-code-event.ts'
import { amountOf, usageIn } from './figures.ts'
import { type Fields, fieldsOf, type Row, textOf } from './rows.ts'

/** The client's own count for each model, which holds its subagents and compactions too. */
function totalsIn(modelUsage: Json | undefined, cost: Json | undefined): Usage {
  const models = Object.values(fieldsOf(modelUsage)).map((model): Usage => {
    const { inputTokens, outputTokens, cacheReadInputTokens, cacheCreationInputTokens } = fieldsOf(model)
    const [fresh, cachedTokens = 0] = [amountOf(inputTokens), amountOf(cacheReadInputTokens)]
    return {
      inputTokens: fresh === undefined ? fresh : fresh + cachedTokens + (amountOf(cacheCreationInputTokens) ?? 0),
      cachedTokens,
      outputTokens: amountOf(outputTokens),
    }
  })
  return { ...sumUsage(models), cost: amountOf(cost) }
}

/** Older versions counted from nothing at each resume. Those that carry the count on number their results. */
const carriesOn = (result: Fields): boolean => 'result_index' in result || 'model_usage_since_last_result' in result

/** A stream's replies show only their first tokens, so its usage is that of its results. */
export function streamUsage(rows: Row[]): Pick<Transcript, 'usage' | 'usageOf'> {
  const events = rows.map(({ value }) => fieldsOf(value))
  const last = events.findLast(({ type }) => type === 'result' || type === 'assistant')
  if (last?.type !== 'result') return {}
  const results = events.filter(({ type }) => type === 'result')
  const meter = new UsageMeter()
  const mayUseOwn = results.length === 1 && !rows.some(isSubagent)
  let [starts, before] = [0, 0]
  for (const result of results) {
    const own = usageIn(result.usage)
    const totals = { ...(mayUseOwn && own), ...totalsIn(result.modelUsage, result.total_cost_usd) }
    const tokens = totalTokens(totals)
    if (!carriesOn(result) && (tokens === undefined || tokens < before + (totalTokens(own) ?? 0))) starts++
    before = tokens ?? 0
    meter.add(totals, `${textOf(result.session_id)} ${starts}`)
  }
  // No result counts the wait for a background task.
  const waited =
    results.slice(1).some(({ result_index }) => result_index !== 0) &&
    events.some(({ subtype }) => subtype === 'task_notification')
  const time = sumUsage(results.map(({ duration_ms }) => ({ seconds: (amountOf(duration_ms) ?? Number.NaN) / 1000 })))
  const isOneSession = results.every((result) => carriesOn(result) && result.session_id === last.session_id)
  return {
    usage: { ...meter.total, ...(!waited && time) },
    usageOf: isOneSession ? textOf(last.session_id) : undefined,
  }
}

/** `saved` is the session's own file, and `all` adds its subagents. `isWhole` says that none of those is missing. */
export function sessionUsage(saved: Fields[], all: Fields[], isWhole: boolean): Usage | undefined {
  // A reply is saved as a line for each of its blocks, and the last has the final count.
  const replies = new Map<unknown, Fields>()
  for (const event of all) {
    const message = fieldsOf(event.message)
    if (event.type === 'assistant' && message.model !== '<synthetic>') replies.set(message.id ?? event, message)
  }
  const counted = sumUsage(
    [...replies.values()].map(({ usage, stop_reason }) => ({
      ...usageIn(usage),
      ...(!stop_reason && { outputTokens: undefined }),
    })),
  )
  const state = saved.findLast(({ type }) => type === 'cost-state' || type === 'assistant')
  const totals = totalsIn(state?.modelUsage, state?.totalCostUSD)
  if (totals.inputTokens && totals.inputTokens >= (counted?.inputTokens ?? 0)) return totals
  // The request for a compaction's summary is saved as no reply.
  return isWhole && !all.some(({ subtype }) => subtype === 'compact_boundary') ? counted : undefined
}
