import type { z } from 'zod'
import { firstFault } from '../../system/files/schema-fault.ts'
import type { Json } from '../../transcript/transcript.ts'

/** Something that an agent can do. Whatever `run` throws goes back to the model as that call's error. */
export interface Tool {
  name: string
  description: string
  input: z.ZodType
  run(input: Json, signal: AbortSignal): Promise<string>
}

export function defineTool<Input>(
  name: string,
  description: string,
  input: z.ZodType<Input>,
  run: (input: Input, signal: AbortSignal) => string | Promise<string>,
): Tool {
  return {
    name,
    description,
    input,
    async run(given, signal): Promise<string> {
      const parsed = input.safeParse(given)
      if (!parsed.success) throw new Error(`Invalid arguments: ${firstFault(parsed.error).message}`)
      return run(parsed.data, signal)
    },
  }
}
