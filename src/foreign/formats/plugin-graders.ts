// The graders of `claude plugin eval`, each as the check that means the same, or as a draft that says why none does.

import { z } from 'zod'
import { type Assertion, asText } from '../foreign-case.ts'

const COMMON = { name: z.string().optional(), weight: z.unknown().optional(), arm: z.unknown().optional() }
const CALL = { tool: z.string(), input_match: z.string().optional() }
const SIDE = z.union([z.string().transform((tool): Call => ({ tool })), z.strictObject(CALL)])
const LOOKS_AT = z.unknown().default('last_message')

/** Strict, since a key that is not known may change what a grader means. */
const GRADER = z.discriminatedUnion('type', [
  z.strictObject({
    ...COMMON,
    type: z.literal('regex'),
    pattern: z.string().min(1),
    flags: z.string().default(''),
    match: z.string().default('contains'),
    target: LOOKS_AT,
  }),
  z.strictObject({
    ...COMMON,
    ...CALL,
    type: z.literal('tool_used'),
    min: z.number().default(1),
    max: z.number().optional(),
  }),
  z.strictObject({ ...COMMON, type: z.literal('tool_order'), before: SIDE, after: SIDE }),
  z.strictObject({ ...COMMON, type: z.literal('llm'), criteria: z.string(), focus: LOOKS_AT }),
])

type Grader<Type> = Extract<z.infer<typeof GRADER>, { type: Type }>
type Reading = Partial<Assertion>

interface Call {
  tool: string
  input_match?: string | undefined
}

const NO_EQUIVALENT = new Map<unknown, string>([
  ['file_exists', 'no check sees the files that a run made'],
  [undefined, 'this grader has no type'],
  ['baseline', 'no check compares with a reference transcript'],
])
const BY_PATTERN = { todo: "no check takes a pattern for a call's input" }

/** The documented way to name one skill, with or without its plugin: "skill"\s*:\s*"(?:[\w-]+:)?NAME" */
const ONE_SKILL =
  /^"skill"(?:\\s\*)?:(?:\\s\*)?"(?:\((?:\?:)?(?:\[\\w-\]\+|\[\^"\][*+]|[\w-]+):\)\?|[\w-]+:)?([\w-]+)"$/
/** A pattern that is plain text. `with` does not find a number inside a longer one, so none may stand at an end. */
const PLAIN_TEXT = /^(?![\d ])(?:[\w /-]|\\[./-])+(?<![\d ])$/

function callPattern({ tool, input_match }: Call): string | undefined {
  if (!/^[\w-]+$/.test(tool)) return undefined
  // A server has this prefix only while it is loaded as a plugin's, so a `never` with it could not be broken.
  const name = tool.replace(/^mcp__plugin_.+?__/, '')
  if (input_match === undefined) return name
  return PLAIN_TEXT.test(input_match) ? `${name} with "${input_match.replaceAll('\\', '')}"` : undefined
}

function regex({ pattern, flags, match, target }: Grader<'regex'>): Reading {
  if (target !== 'last_message') return { todo: '"matches:" reads only the answer' }
  if (!['contains', 'not_contains', 'count:0'].includes(match)) return { todo: 'no check counts matches' }
  try {
    return { check: `${match === 'contains' ? '' : 'never '}matches: ${new RegExp(pattern, flags)}` }
  } catch {
    return { todo: 'this is not a JavaScript pattern' }
  }
}

function toolUsed({ min, max, ...call }: Grader<'tool_used'>): Reading {
  const never = min === 0 && max === 0 ? 'never ' : ''
  if (!never && (min !== 1 || max !== undefined)) return { todo: "no check counts one tool's calls" }
  const skill = call.tool === 'Skill' && ONE_SKILL.exec(call.input_match ?? '')?.[1]
  if (skill) return { check: `${never}loads skill: ${skill}` }
  const pattern = callPattern(call)
  return pattern ? { check: `${never}calls: ${pattern}` } : BY_PATTERN
}

function readingOf(written: Record<string, unknown>): Reading {
  const grader = GRADER.safeParse(written).data
  switch (grader?.type) {
    case 'regex':
      return regex(grader)
    case 'tool_used':
      return toolUsed(grader)
    case 'tool_order': {
      const sides = [grader.before, grader.after].map(callPattern)
      return sides.every(Boolean) ? { check: `calls: ${sides.join(' before ')}` } : BY_PATTERN
    }
    case 'llm':
      if (grader.focus === 'last_message') return { text: grader.criteria }
      return { todo: 'the judge sees the answers and the calls, but no file or tool output' }
    case undefined:
      return {
        todo: NO_EQUIVALENT.get(written.type) ?? "this grader's type, or one of its keys, is unknown or missing",
      }
  }
}

export function assertionOf(grader: Record<string, unknown>): Assertion {
  const { name = grader.type ?? 'grader', weight: _weight, arm: _arm, ...meaning } = grader
  const reading = readingOf(grader)
  const fields = Object.entries(meaning).map(([key, value]) => `${key} ${asText(value)}`)
  return { text: reading.todo ? `${asText(name)}: ${fields.join(', ')}` : asText(name), ...reading }
}
