import { z } from 'zod'
import { consult } from '../judge/consult.ts'
import type { Truth } from '../rubric/draft.ts'
import type { Session } from '../run/session.ts'

const schema = z.strictObject({
  rootCause: z.string(),
  evidence: z.string(),
  causality: z.string(),
  recommendations: z.string(),
  items: z.array(z.string()),
})

const TASK = `Below is a person's write-up of an incident. Using only what it says, and in its language, state the root cause,
the evidence, the chain of cause and effect, and the recommendations. Leave a part empty where the write-up is silent.
In "items", list three to seven things that a right diagnosis must conclude. Each is one checkable sentence, such as
"Concludes that an expired certificate broke the handshake".`

/** A write-up as the parts of a rubric. The model never sees the agent's answer. With none, the text is kept whole. */
export async function truthFrom(session: Session, writeUp: string): Promise<Truth> {
  const sorted = await consult(
    session.project,
    session.usage,
    { task: TASK, data: { writeUp }, schema },
    session.signal,
  )
  return sorted ?? { rootCause: writeUp }
}
