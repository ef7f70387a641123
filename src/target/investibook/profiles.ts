import os from 'node:os'
import path from 'node:path'
import { z } from 'zod'
import { SHORTEST_TOKEN } from '../../config/credentials.ts'
import type { Env } from '../../config/project.ts'
import { ReplayerError } from '../../system/errors.ts'
import { readText } from '../../system/files/read.ts'

export interface Profile {
  api: string
  token?: string
}

const FILE = '~/.investibook/config.json'

const fileSchema = z.object({ profiles: z.record(z.string(), z.unknown()).nullish() })
const tokenSchema = z.object({ token: z.string().trim().nullish() })
const profileSchema = tokenSchema.extend({ api: z.url({ protocol: /^https?$/ }) })

function readProfileFile(env: Env): string | undefined {
  return readText(path.join(env.HOME || env.USERPROFILE || os.homedir(), '.investibook', 'config.json'))
}

function readEntries(env: Env): Map<string, unknown> {
  const text = readProfileFile(env)
  if (!text?.trim()) return new Map()
  try {
    return new Map(Object.entries(fileSchema.parse(JSON.parse(text)).profiles ?? {}))
  } catch (error) {
    // The parser's own message quotes the file, which holds tokens.
    const fault =
      error instanceof SyntaxError
        ? 'is not valid JSON (look for a comment, a last comma or curly quotes)'
        : 'has the wrong shape'
    throw new ReplayerError(`${FILE} ${fault}. It should hold {"profiles": {NAME: {"api": …, "token": …}}}.`)
  }
}

/** The usable profiles of the investibook CLI. */
export function readProfiles(env: Env): Map<string, Profile> {
  const profiles = new Map<string, Profile>()
  for (const [name, entry] of readEntries(env)) {
    const { data } = profileSchema.safeParse(entry)
    if (data) profiles.set(name, { api: data.api, ...(data.token && { token: data.token }) })
  }
  return profiles
}

export function requireProfile(env: Env, name: string): Profile {
  const profiles = readProfiles(env)
  const profile = profiles.get(name)
  if (profile) return profile
  if (readEntries(env).has(name)) {
    throw new ReplayerError(
      `The profile "${name}" in ${FILE} is malformed. Give it an http:// or https:// "api", and any "token" as a string.`,
    )
  }
  const remedy = profiles.size ? `Known profiles: ${[...profiles.keys()].join(', ')}` : 'Add it under "profiles"'
  throw new ReplayerError(`There is no profile "${name}" in ${FILE}. ${remedy}.`)
}

/** Every profile's token, a malformed one's too, for the redactor. */
export function heldProfileTokens(env: Env): string[] {
  try {
    return [...readEntries(env).values()]
      .map((entry) => tokenSchema.safeParse(entry).data?.token ?? '')
      .filter((token) => token.length >= SHORTEST_TOKEN)
  } catch {
    return tokensInDamagedFile(env)
  }
}

/** A stray comma must not let the tokens into a recording. */
function tokensInDamagedFile(env: Env): string[] {
  try {
    const found = readProfileFile(env)?.matchAll(/token["'”]?\s*[:：]\s*["'“]([^\s"'”]+)/g) ?? []
    return Array.from(found, ([, token = '']) => token).filter((token) => token.length >= SHORTEST_TOKEN)
  } catch {
    return []
  }
}
