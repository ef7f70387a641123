import { z } from 'zod'
import { section } from '../../config/schema-parts.ts'
import { ReplayerError } from '../../system/errors.ts'

const route = z
  .string()
  .regex(
    /^((GET|POST|PUT|PATCH|DELETE) +)?\/(?![/\\])\S*$/,
    'expected a path, or a method and a path, such as "POST /api/workspace/{id}/chat"',
  )
  .optional()

export interface Route {
  key: RouteKey
  /** What the request is for, to follow "Cannot". */
  purpose: string
  method: string
  path: string
}

/** Each route's method, path and purpose. */
const DEFAULTS = {
  create: ['POST', '/api/workspace', 'create a workspace'],
  addSource: ['POST', '/api/workspace/{id}/sources', 'add the source'],
  prepare: ['POST', '/api/workspace/{id}/prepare', 'prepare the sources'],
  sources: ['GET', '/api/workspace/{id}/sources', 'get the sources ready'],
  diagnose: ['POST', '/api/workspace/{id}/chat', 'diagnose'],
  read: ['GET', '/api/workspace/{id}/messages', 'read the conversation'],
  stop: ['POST', '/api/workspace/{id}/stop', 'stop the run'],
  clear: ['DELETE', '/api/workspace/{id}/messages', 'clear the conversation'],
} as const

export type RouteKey = keyof typeof DEFAULTS
export type Routes = Partial<Record<RouteKey, string>>

export const routesSchema = section(Object.fromEntries(Object.keys(DEFAULTS).map((key) => [key, route])))

export function resolveRoute(routes: Routes, key: RouteKey, id?: string): Route {
  // No encoding keeps a URL from resolving these to another route.
  if (id !== undefined && /^\.{0,2}$/.test(id)) {
    throw new ReplayerError(`"${id}" is not a workspace ID. Copy the ID from the workspace's address.`)
  }
  const [method, path, purpose] = DEFAULTS[key]
  const words = routes[key]?.split(/ +/) ?? []
  const wellFormed = Buffer.from(id ?? '').toString()
  return {
    key,
    purpose,
    method: words.at(-2) ?? method,
    path: (words.at(-1) ?? path).replaceAll('{id}', encodeURIComponent(wellFormed)),
  }
}

export function changeRoute(key: RouteKey): string {
  return `If this backend's route differs, set \`${key}\` under the target's \`routes:\` in replayer.yaml.`
}
