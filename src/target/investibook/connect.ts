import { redactorOf } from '../../config/credentials.ts'
import type { Project } from '../../config/project.ts'
import type { TargetSettings } from '../../config/settings.ts'
import { ReplayerError } from '../../system/errors.ts'
import { heldProfileTokens, requireProfile } from './profiles.ts'
import { WorkspaceApi } from './workspace-api.ts'

const LOCAL_BACKEND = 'http://localhost:8000'

/** The backend of a profile, or else of the target, which is by default the project's. Each gets only its own token. */
export function connect(project: Project, options: { profile?: string; target?: TargetSettings } = {}): WorkspaceApi {
  const { env, settings } = project
  const chosen = options.target ?? settings.target
  const target = chosen?.type === 'investibook' ? chosen : undefined
  const profile = options.profile ?? target?.profile
  const { api, token } =
    profile === undefined
      ? { api: target?.baseUrl ?? LOCAL_BACKEND, token: env.INVESTIBOOK_TOKEN?.trim() }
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
  const redact = redactorOf(project, [token ?? '', ...heldProfileTokens(env)])
  return new WorkspaceApi({ baseUrl: origin + pathname, token, tokenSource, routes: target?.routes ?? {}, redact })
}
