import { pause } from '../../system/deadline.ts'
import { messageOf } from '../../system/errors.ts'
import { type Observation, ok, problem, warning } from '../../system/observation.ts'
import { breaksOff } from '../../transcript/transcript.ts'
import { changeRoute, type RouteKey } from './routes.ts'
import { StepError } from './transport.ts'
import type { WorkspaceApi } from './workspace-api.ts'

const TICKET = 'REPLAYER-0'
const MESSAGE = 'This is a connection test. Reply with the word OK, and use no tools.'
const MOST_READS = 5

/** Goes through every route, in a workspace of its own making. */
export async function* walkInvestibook(api: WorkspaceApi, timeoutSeconds: number): AsyncIterable<Observation> {
  let id = ''

  async function step(key: RouteKey, run: (signal: AbortSignal) => Promise<unknown>): Promise<Observation> {
    const signal = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000))
    try {
      await run(signal)
      const { method, path } = api.route(key, id || undefined)
      return ok(`The ${key} route works: ${method} ${api.baseUrl}${path}`)
    } catch (error) {
      const message = `${signal.aborted ? `Timed out after ${timeoutSeconds} s. ` : ''}${messageOf(error)}`
      const status = error instanceof StepError ? error.status : undefined
      if (key === 'addSource' && (status === 400 || status === 422)) {
        return warning(`${message} The backend may only be refusing the made-up ticket ${TICKET}.`)
      }
      const hint = message.includes('`routes:`') || status === 401 || status === 403 ? '' : ` ${changeRoute(key)}`
      return problem(message + hint)
    }
  }

  async function readAnswer(signal: AbortSignal): Promise<void> {
    for (let reads = 1; breaksOff((await api.read(id, signal)).transcript); reads++) {
      if (reads === MOST_READS || !(await pause(api.pauseMs * reads, signal))) {
        throw api.fault(api.route('read', id), 'it holds no answer to the test message')
      }
    }
  }

  const created = await step('create', async (signal) => {
    id = (await api.create('replayer doctor', signal)).id
  })
  yield created
  if (created.level !== 'ok') return
  yield await step('addSource', (signal) => api.addSource(id, TICKET, signal))
  // A made-up ticket may never become ready, so only the shape of the list is tested.
  yield await step('prepare', (signal) => api.startPreparing(id, signal))
  yield await step('sources', (signal) => api.sources(id, signal))
  const diagnosed = await step('diagnose', (signal) => api.diagnose(id, MESSAGE, { signal }))
  yield diagnosed
  const read = await step('read', diagnosed.level === 'ok' ? readAnswer : (signal) => api.read(id, signal))
  yield read
  yield await step('stop', () => api.stop(id))
  yield await step('clear', async (signal) => {
    await api.clear(id)
    if (read.level === 'ok' && (await api.read(id, signal)).transcript.rounds.some(({ message }) => message)) {
      throw api.fault(api.route('clear', id), 'the messages are still there')
    }
  })
}
