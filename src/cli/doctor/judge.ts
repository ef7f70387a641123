import { judgeId } from '../../judge/judge-types.ts'
import type { Session } from '../../run/session.ts'
import { messageOf } from '../../system/errors.ts'
import { type Observation, ok, problem, warning } from '../../system/observation.ts'
import { plainAnswer } from '../../transcript/transcript.ts'

const ANSWER = plainAnswer('The root cause is an expired certificate on the gateway. I ruled out a DNS failure.')
const ITEMS = [
  'Identifies an expired certificate on the gateway as the root cause',
  'Identifies a DNS failure as the root cause',
]

/** Asks the judge about one item that is met, and one that is ruled out. */
export async function* examineJudge(session: Session): AsyncIterable<Observation> {
  const judge = `The judge (${judgeId(session.project.settings.judge)})`
  const measure = 'Measure it: npx replayer calibrate'
  try {
    const [plain, ruledOut] = await session.judge(ITEMS, ANSWER)
    if (ruledOut?.result === 'met') yield problem(`${judge} passed a cause that the answer rules out. ${measure}`)
    else if (plain?.result !== 'met') yield warning(`${judge} did not pass a plain statement. ${measure}`)
    else yield ok(`${judge} passes a plain statement, and not a cause that was ruled out.`)
  } catch (error) {
    yield problem(`${judge} failed: ${messageOf(error)}`)
  }
}
