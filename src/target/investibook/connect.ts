import { redactorOf } from '../../config/credentials.ts'
import type { Project } from '../../config/project.ts'
import type { TargetSettings } from '../../config/settings.ts'
import { ReplayerError } from '../../system/errors.ts'
import { investibookSettings } from './investibook.ts'
import { readProfiles, requireProfile } from './profiles.ts'
import { WorkspaceApi } from './workspace-api.ts'

const LOCAL_BACKEND = 'http://localhost:8000'

/** The backend of a profile, or else of the target, which is by default the project's. Each gets only its own token. */
export function connect(project: Project, options: { profile?: string; target?: TargetSettings } = {}): WorkspaceApi {
  const { env, settings } = project
  const target = investibookSettings(options.target ?? settings.target, options.profile)
  const { profile, routes = {} } = target
  const { api, token } =
    profile === undefined
      ? { api: target.baseUrl ?? LOCAL_BACKEND, token: env.INVESTIBOOK_TOKEN?.trim() }
      : requireProfile(env, profile)
  const tokenSource =
    profile === undefined ? 'INVESTIBOOK_TOKEN' : `the token of the profile "${profile}" in ~/.investibook/config.json`

  if (token && /[^ -~]/.test(token)) {
    throw new ReplayerError(`A token cannot hold a line break or a non-ASCII character. Fix ${tokenSource}.`)
  }
  const { origin, pathname, username, password, search } = new URL(api)
  if (username || password || search) {
    throw new ReplayerError(
      `The address of the backend at ${origin} holds credentials or a query. Remove them, and set ${tokenSource}.`,
    )
  }
  const redact = redactorOf(project, [token ?? ''])
  const baseUrl = origin + pathname.replace(/\/+$/, '')
  return new WorkspaceApi({ baseUrl, token, tokenSource, routes, redact, requestMs: 30_000, pauseMs: 250 })
}

/** The user's own backend that has exactly this host and port. The address itself is a stranger's, and is never used. */
export function backendAt(project: Project, { host }: URL): WorkspaceApi | undefined {
  const isSame = (address: string): boolean => new URL(address).host === host
  const { target } = project.settings
  const configured = target?.type === 'investibook' ? connect(project) : undefined
  const own = configured && isSame(configured.baseUrl) ? configured : undefined
  // A target that is only a baseUrl may have no token, where a profile for that host has one.
  if (own && (investibookSettings(target).profile || project.env.INVESTIBOOK_TOKEN)) return own
  const [profile] = [...readProfiles(project.env)].find(([, { api }]) => isSame(api)) ?? []
  return profile === undefined ? own : connect(project, { profile })
}
