import type { Case } from '../config/cases.ts'
import { listedVariables } from '../config/tools-settings.ts'
import { realTools, variablesOf } from '../sandbox/toolset.ts'
import { openTrialSandbox, sayOnce, type TrialSandbox } from '../sandbox/trial-sandbox.ts'
import type { Capture } from '../snapshot/calls/capture.ts'
import type { ServedSnapshot, World } from '../snapshot/world.ts'
import { ReplayerError } from '../system/errors.ts'
import { type OpenTarget, sandboxWish, targetWords } from '../target/target-types.ts'
import type { Session } from './session.ts'

/** Where one trial runs: in a sandbox if its target has one, and there in the case's snapshot if that has one. */
export interface TrialPlace {
  sandbox?: TrialSandbox
  world?: World
  close(): Promise<void>
}

interface Shared {
  served: ServedSnapshot
  users: number
  idle?: NodeJS.Timeout
}

/** The gate samples a case in batches, and Prometheus should not start again for each. */
const KEPT_IDLE_MS = 5000
const sessions = new WeakMap<Session, Map<string, Shared>>()

/** A case's trials share one served snapshot. Returns it, with the function that gives it up. */
async function shareSnapshot(session: Session, testCase: Case): Promise<[ServedSnapshot, () => void]> {
  const [{ ServedSnapshot }, { openSnapshot }] = await Promise.all([
    import('../snapshot/world.ts'),
    import('../snapshot/store.ts'),
  ])
  const { project, redact, checkout } = session
  const all = sessions.get(session) ?? new Map<string, Shared>()
  const snapshot = openSnapshot(checkout.snapshotOf(testCase))
  const key = `${testCase.id} ${snapshot?.files.pin}`
  const shared = all.get(key) ?? { served: new ServedSnapshot(snapshot, { project, testCase, redact }), users: 0 }
  sessions.set(session, all.set(key, shared))
  clearTimeout(shared.idle)
  shared.users++
  const end = (): void => {
    all.delete(key)
    shared.served.close()
  }
  const release = (): void => {
    if (!--shared.users) shared.idle = setTimeout(end, KEPT_IDLE_MS).unref()
  }
  return [shared.served, release]
}

export async function openPlace(
  session: Session,
  testCase: Case,
  target: OpenTarget,
  capture?: Capture,
): Promise<TrialPlace> {
  const { project } = session
  const { id, folder: caseFolder, settings } = testCase
  const hasSnapshot = session.checkout.snapshotOf(testCase) !== undefined
  const wish = sandboxWish(target.settings, hasSnapshot || capture !== undefined)
  const endings: (() => unknown)[] = []
  const place: TrialPlace = {
    async close(): Promise<void> {
      for (const ending of endings.toReversed()) await ending()
    },
  }
  if (!wish) {
    const apart = `The ${target.settings.type} target has tools of its own`
    if (capture)
      throw new ReplayerError(
        `${apart}, so its calls cannot be captured. Use: npx replayer freeze ${id} --from TRANSCRIPT`,
      )
    if (hasSnapshot) sayOnce(project.env, `${apart}, so it does not run in a case's snapshot.`, 'snapshots')
    return place
  }
  const listed = listedVariables(target.settings)
  // A snapshot is for a machine that has none of the real tools' credentials.
  for (const name of hasSnapshot ? [] : listed.filter((one) => project.env[one] === undefined))
    sayOnce(project.env, `The target's "env" names ${name}, which is not set, so the agent runs without it.`)
  try {
    if (hasSnapshot || capture) {
      const [served, release] = await shareSnapshot(session, testCase)
      endings.push(release)
      const realEnv = wish.inheritsEnv ? project.env : variablesOf(project.env, ['PATH', ...listed])
      const world = await served.enter({ capture, realEnv })
      endings.push(() => world.visit.close())
      place.world = world
    }
    const tools = place.world?.tools ?? realTools(project.settings.tools, project.env)
    const named = wish.inheritsEnv ? targetWords({ ...settings, target: target.settings }) : []
    const sandbox = await openTrialSandbox({
      ...wish,
      project,
      skills: target.skills,
      tracked: settings.skills,
      tools,
      caseFolder,
      named,
      origin: session.origin?.project.root,
    })
    endings.push(sandbox.close)
    return { ...place, sandbox }
  } catch (error) {
    await place.close()
    throw error
  }
}
