import type { Project } from '../../config/project.ts'
import { connect } from '../../target/investibook/connect.ts'
import { readProfiles } from '../../target/investibook/profiles.ts'
import type { WorkspaceApi } from '../../target/investibook/workspace-api.ts'

/** The user's own backend that has exactly this host and port. The address itself is a stranger's, and is never used. */
export function backendAt(project: Project, { host }: URL): WorkspaceApi | undefined {
  const isSame = (address: string): boolean => new URL(address).host === host
  const { target } = project.settings
  const configured = target?.type === 'investibook' ? connect(project) : undefined
  const own = configured && isSame(configured.baseUrl) ? configured : undefined
  // A target that is only a baseUrl may have no token, where a profile for that host has one.
  if (own && target?.type === 'investibook' && (target.profile || project.env.INVESTIBOOK_TOKEN)) return own
  const [profile] = [...readProfiles(project.env)].find(([, { api }]) => isSame(api)) ?? []
  return profile === undefined ? own : connect(project, { profile })
}
