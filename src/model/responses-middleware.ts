import type { FinishReason, LanguageModelMiddleware } from 'ai'
import { z } from 'zod'

interface Ending {
  unified: FinishReason
  raw: string | undefined
}

const reply = z.object({ status: z.string() })
const lastEvent = z.object({ type: z.enum(['response.completed', 'response.incomplete']), response: reply })

/** The SDK reads only `incomplete_details`, so it takes a reply for whole where a server gives the status alone. */
function endingOf(ending: Ending, status = 'completed'): Ending {
  if (status === 'completed' || !['stop', 'tool-calls'].includes(ending.unified)) return ending
  return { unified: status === 'incomplete' ? 'length' : 'other', raw: status }
}

/** What the SDK leaves undone for the Responses API. */
export const responsesMiddleware: LanguageModelMiddleware = {
  specificationVersion: 'v3',
  // Unless told otherwise, the API makes a tool strict, and the model then fills in every optional argument.
  transformParams: async ({ params }) => ({
    ...params,
    tools: params.tools?.map((tool) => ({ ...tool, strict: false })),
    includeRawChunks: true,
  }),
  async wrapGenerate({ doGenerate }): Promise<Awaited<ReturnType<typeof doGenerate>>> {
    const result = await doGenerate()
    return {
      ...result,
      finishReason: endingOf(result.finishReason, reply.safeParse(result.response?.body).data?.status),
    }
  },
  async wrapStream({ doStream }): Promise<Awaited<ReturnType<typeof doStream>>> {
    const result = await doStream()
    let status: string | undefined
    const stream: typeof result.stream = result.stream.pipeThrough(
      new TransformStream({
        transform(part, next): void {
          if (part.type === 'raw') status = lastEvent.safeParse(part.rawValue).data?.response.status ?? status
          else
            next.enqueue(part.type === 'finish' ? { ...part, finishReason: endingOf(part.finishReason, status) } : part)
        },
      }),
    )
    return { ...result, stream }
  },
}
