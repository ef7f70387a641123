import type { ModelMessage } from 'ai'
import type { z } from 'zod'
import type { Env, Project } from '../../config/project.ts'
import type { AgentSettings } from '../../config/settings.ts'
import { fewestTokens, promptCut, replyCut } from '../../model/cut-short.ts'
import { describeModelFault, overflowsContext } from '../../model/model-fault.ts'
import { openModel } from '../../model/open-model.ts'
import { within } from '../../system/deadline.ts'
import { messageOf, ReplayerError } from '../../system/errors.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { redactJson } from '../../transcript/redact-transcript.ts'
import type { Call, Round, Usage } from '../../transcript/transcript.ts'
import { type CallResult, historyMessages, type PastRound, resultMessage, type Signatures, textOf } from './messages.ts'
import type { ModelStep, TextEvent } from './model-step.ts'
import { defineTool, type Tool } from './tool.ts'
import { startTracing, type Tracing } from './tracing.ts'

export type AgentEvent =
  | TextEvent
  /** A call that is about to run, and the same call once it has its result. */
  | { type: 'call' | 'result'; call: Call }

export interface AgentTask<Result> {
  /** Names the run in traces. */
  name: string
  settings: AgentSettings
  env: Env
  redact: Redact
  system: string
  history?: readonly PastRound[]
  message: string
  tools: readonly Tool[]
  /**
   * Makes the run end with a `final_result` call of this shape. What `check` throws goes back to the model, which may
   * try again; what it returns is the result.
   */
  closing?: {
    description: string
    schema: z.ZodType<Result>
    check?(result: Result, signal: AbortSignal): Result | Promise<Result>
  }
  signal: AbortSignal
  onEvent?(event: AgentEvent): void
}

export interface AgentRun<Result> {
  /** Redacted. It has no answer where the run failed. */
  round: Round
  result?: Result
  /** Why there is no answer: a limit, a stop or the model. */
  failure?: { kind: 'limit' | 'timeout' | 'stopped' | 'model' | 'off-schema'; message: string; isTooLong?: boolean }
  /** Cached ones included. */
  tokens: number
  /** What each request took. */
  usages: Usage[]
  /** To go with `round` in a later round's history. */
  signatures: Signatures
}

type Failure = NonNullable<AgentRun<unknown>['failure']>

const MOST_RESULT_CHARACTERS = 30_000
/** The characters that a tool may fill. It leaves room for notes below the size at which the loop cuts a result. */
export const RESULT_ROOM = MOST_RESULT_CHARACTERS - 2000
/** How often a model may miss the closing tool, or its shape, before the run fails. */
const MOST_MISSES = 3
/** How far a server's counts of the same text may agree, since a router may pass each request to another host. */
const COUNTS_AGREE = 0.9

export function requireAgent({ settings }: Project): AgentSettings {
  if (settings.agent) return settings.agent
  throw new ReplayerError(`No model is set for the agents. Put one of these in replayer.yaml:
  agent: { provider: anthropic, model: NAME }                     # with ANTHROPIC_API_KEY
  agent: { provider: openai, model: NAME }                        # with OPENAI_API_KEY
  agent: { baseUrl: "http://localhost:11434/v1", model: NAME }    # a local one, under Ollama or llama-server`)
}

function bounded(text: string): string {
  if (text.length <= MOST_RESULT_CHARACTERS) return text
  const half = MOST_RESULT_CHARACTERS / 2
  return `${text.slice(0, half)}\n[${text.length - 2 * half} characters were left out here. Ask for less at a time.]\n${text.slice(-half)}`
}

/** Talks with the model until it has answered, and fills in `run` as it goes. */
async function loop<Result>(
  task: AgentTask<Result>,
  run: AgentRun<Result>,
  tracing: Tracing,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  const { requestStep } = await import('./model-step.ts')
  const { settings, env, system, closing, history = [], redact, onEvent } = task
  const { round } = run
  const model = await openModel(settings, env)
  const messages: ModelMessage[] = [
    ...historyMessages(history, settings.model),
    { role: 'user', content: round.message },
  ]
  const tools = [...task.tools]
  const misses: string[] = []
  if (closing) {
    const accept = async (result: Result): Promise<string> => {
      run.result = closing.check ? await closing.check(result, signal) : result
      return 'Accepted.'
    }
    tools.push(defineTool('final_result', closing.description, closing.schema, accept))
  }

  async function ask(): Promise<ModelStep> {
    const end = tracing.span('chat', settings.model)
    try {
      const onText = (event: TextEvent): void => onEvent?.(event)
      const step = await requestStep({ model, system: redact(system), messages, tools, signal, onText })
      const { input, cacheRead, cacheWrite, output } = step.tokens
      run.tokens += input + output
      run.usages.push(input ? { inputTokens: input, cachedTokens: cacheRead, outputTokens: output } : {})
      end(false, {
        'gen_ai.usage.input_tokens': input,
        'gen_ai.usage.cache_read.input_tokens': cacheRead,
        'gen_ai.usage.cache_creation.input_tokens': cacheWrite,
        'gen_ai.usage.output_tokens': output,
      })
      return step
    } catch (error) {
      end(true)
      throw error
    }
  }

  async function perform({ name, input, signature }: ModelStep['calls'][number]): Promise<Call> {
    const call: Call = { type: 'call', name: redact(name), arguments: redactJson(input, redact), status: 'stuck' }
    round.steps.push(call)
    run.signatures.calls.push(signature)
    onEvent?.({ type: 'call', call })
    const end = tracing.span('execute_tool', call.name)
    try {
      const tool = tools.find((candidate) => candidate.name === name)
      if (!tool)
        throw new Error(`There is no such tool. The tools are: ${tools.map((known) => known.name).join(', ')}.`)
      Object.assign(call, { result: bounded(redact(await tool.run(input, signal))), status: 'ok' })
    } catch (error) {
      Object.assign(call, { result: bounded(redact(messageOf(error))), status: 'error' })
      if (name === 'final_result') misses.push(call.result ?? '')
    }
    end(call.status !== 'ok')
    onEvent?.({ type: 'result', call })
    signal.throwIfAborted()
    return call
  }

  function faultOf(step: ModelStep, fewest: number): string | undefined {
    const cut = promptCut(step.tokens, fewest, settings) ?? replyCut(step, settings, 'agent')
    if (cut || step.finishReason === 'stop' || step.finishReason === 'tool-calls') return cut
    if (step.finishReason === 'content-filter') return 'refused to answer. Choose another model'
    return `broke off its reply (${step.finishReason}). Try again`
  }

  const fewestSent = (): number => fewestTokens(`${redact(system)}\n${textOf(messages)}`)
  let fewest = fewestSent()
  for (let count = 0; count < settings.maxSteps; count++) {
    if (run.tokens >= settings.maxTokens)
      return { kind: 'limit', message: `The agent used its ${settings.maxTokens} tokens. Raise agent.maxTokens.` }
    const step = await ask()
    const text = redact(step.text).trim()
    const fault = faultOf(step, fewest)
    if (text && (step.calls.length || closing || fault)) round.steps.push({ type: 'remark', text })
    if (fault)
      return {
        kind: 'model',
        message: `The model ${settings.model} ${fault}.`,
        ...(promptCut(step.tokens, fewest, settings) && { isTooLong: true }),
      }
    if (!step.calls.length && !closing) {
      if (text) round.answer = { text }
      return text
        ? undefined
        : { kind: 'model', message: 'The model gave an empty answer. Try again, or choose another model.' }
    }
    const results: CallResult[] = []
    for (const request of step.calls) {
      const call = await perform(request)
      results.push([request.id, call])
      if (run.result === undefined) continue
      round.answer = { text: '', data: call.arguments }
      return undefined
    }
    if (!results.length) misses.push('it answered in text')
    if (misses.length >= MOST_MISSES)
      return {
        kind: 'off-schema',
        message: `The model gave no valid result in ${MOST_MISSES} tries: ${misses.at(-1)}`,
      }
    const next: ModelMessage = results.length
      ? resultMessage(results)
      : { role: 'user', content: 'Finish by calling final_result.' }
    messages.push(...step.messages, next)
    // The next prompt holds all that the server just counted, unless a user's message lets it drop the reasoning.
    fewest = results.length
      ? Math.max(fewest, COUNTS_AGREE * step.tokens.input) + fewestTokens(textOf([next]))
      : fewestSent()
  }
  return {
    kind: 'limit',
    message: `The agent did not finish within ${settings.maxSteps} steps. Raise agent.maxSteps.`,
  }
}

/** Runs one round of an agent, within its limits on steps, tokens and time. It never throws: see `failure`. */
export function runAgent<Result = never>(task: AgentTask<Result>): Promise<AgentRun<Result>> {
  return within({ ms: task.settings.timeout * 1000, stop: task.signal }, (signal) => runLoop(task, signal))
}

async function runLoop<Result>(task: AgentTask<Result>, signal: AbortSignal): Promise<AgentRun<Result>> {
  const { settings, redact } = task
  const tracing = await startTracing(task.env, task.name, settings.provider)
  const run: AgentRun<Result> = {
    round: { message: redact(task.message), steps: [] },
    tokens: 0,
    usages: [],
    signatures: { model: settings.model, calls: [] },
  }
  const failure = await loop(task, run, tracing, signal).catch((error: unknown): Failure => {
    if (task.signal.aborted) return { kind: 'stopped', message: 'The agent was stopped.' }
    if (signal.aborted)
      return { kind: 'timeout', message: `The agent did not finish within ${settings.timeout} s. Raise agent.timeout.` }
    const message = error instanceof ReplayerError ? error.message : describeModelFault(error, settings, redact)
    return { kind: 'model', message, ...(overflowsContext(error) && { isTooLong: true }) }
  })
  await tracing.end(failure !== undefined)
  return failure ? { ...run, result: undefined, failure } : run
}
