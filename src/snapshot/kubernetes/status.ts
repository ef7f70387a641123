import { jsonReply, type Reply } from '../visit.ts'

/** A failure as the API server words one. kubectl prints its reason and message. */
export class Refusal extends Error {
  readonly code: number
  readonly reason: string
  readonly details?: object

  constructor(code: number, reason: string, message: string, details?: object) {
    super(message)
    this.code = code
    this.reason = reason
    this.details = details
  }

  get reply(): Reply {
    const { code, reason, message, details } = this
    return jsonReply(
      { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, details, code },
      code,
    )
  }
}

/** What the snapshot cannot answer. `flags` are those with which a freeze would add it. */
export class NotFrozen extends Error {
  readonly flags?: string[]

  constructor(why: string, flags?: string[]) {
    super(why)
    this.flags = flags
  }
}

export const badRequest = (message: string): Refusal => new Refusal(400, 'BadRequest', message)

/** Adds a header that kubectl and the client libraries print. */
export function warned(reply: Reply, text: string): Reply {
  return { ...reply, headers: { ...reply.headers, warning: `299 - ${JSON.stringify(text.replace(/[^ -~]/g, '?'))}` } }
}
