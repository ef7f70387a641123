import fs from 'node:fs'
import path from 'node:path'
import type { Env } from '../config/project.ts'
import { statOf } from '../system/files/walk.ts'
import type { Client } from './client.ts'

const NETWORK = /^(?:(?:https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(?:FILE|DIR)|(?:REQUESTS|CURL)_CA_BUNDLE)$/i
const SYNC_MS = 200

/** A client that is signed in, in a home of its own. */
export interface SignIn {
  /** The provider's variables, with proxies and certificates. */
  env: Record<string, string>
  /** The files and folders that those variables name. */
  files: string[]
  /** Whether there is a key or a login. A provider that `args` set up may need neither. */
  isSignedIn: boolean
  /** Runs the client, with the user's login in its home for just that long. */
  during<T>(work: () => Promise<T>): Promise<T>
  /** Text without any token that the login has held, a renewed one included. */
  redact(text: string): string
}

function loginFile({ login }: Client, env: Env): string | undefined {
  if (!login) return undefined
  const home = (login.homeVariable && env[login.homeVariable]) || (env.HOME ?? env.USERPROFILE)
  const moved = login.folderVariable && env[login.folderVariable]
  return moved ? path.resolve(moved, login.file) : home && path.join(home, login.folder, login.file)
}

/** A file's text and tokens. Undefined where it is missing, half written or signed out. */
function readLogin(file: string | undefined): { text: string; tokens: string[] } | undefined {
  if (!file) return undefined
  try {
    const text = fs.readFileSync(file, 'utf8')
    const tokens: string[] = []
    JSON.parse(text, (key, value: unknown) => {
      const isToken = /token$|key$|secret$|^(?:access|refresh)$/i.test(key)
      if (isToken && typeof value === 'string' && value.length >= 8) tokens.push(value)
      return value
    })
    return tokens.length ? { text, tokens } : undefined
  } catch {
    return undefined
  }
}

/** The tokens of the user's own login, for the redactor. */
export function loginSecrets(client: Client, env: Env): string[] {
  return readLogin(loginFile(client, env))?.tokens ?? []
}

function writePrivately(file: string, text: string): void {
  const draft = `${file}.replayer-${process.pid}`
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 })
  fs.rmSync(draft, { force: true })
  fs.writeFileSync(draft, text, { mode: 0o600, flag: 'wx' })
  fs.renameSync(draft, file)
}

/**
 * A refresh token works once. So a login that the client renews goes back to the user's file at once, and one that
 * was renewed elsewhere, as by another trial, goes to the client. The user's file wins where both have changed.
 */
async function lend<T>(own: string, copy: string, tokens: Set<string>, work: () => Promise<T>): Promise<T> {
  let agreed: string | undefined
  const sync = (): void => {
    const [theirs, ours] = [readLogin(own), readLogin(copy)]
    for (const token of [...(theirs?.tokens ?? []), ...(ours?.tokens ?? [])]) tokens.add(token)
    if (!theirs) return
    if (theirs.text !== agreed) {
      writePrivately(copy, theirs.text)
      agreed = theirs.text
    } else if (ours && ours.text !== agreed && ours.tokens.length >= theirs.tokens.length) {
      writePrivately(fs.realpathSync(own), ours.text)
      agreed = ours.text
    }
  }
  const trySync = (): void => {
    try {
      sync()
    } catch {
      // The last attempt, below, reports it.
    }
  }
  sync()
  const timer = setInterval(trySync, SYNC_MS)
  process.prependListener('exit', trySync)
  try {
    return await work()
  } finally {
    clearInterval(timer)
    process.off('exit', trySync)
    sync()
    fs.rmSync(copy, { force: true })
  }
}

/** Signs a client in to `home`, which is not the user's: by its provider's variables, or else by the user's login. */
export function signIn(client: Client, env: Env, home: string): SignIn {
  const passed = Object.entries(env).flatMap(([name, value]) =>
    value && (NETWORK.test(name) || client.variables(name, env)) ? [[name, value] as const] : [],
  )
  const hasKey = client.keys.some((name) => env[name])
  const own = hasKey ? undefined : loginFile(client, env)
  const copy = readLogin(own) && loginFile(client, { HOME: home })
  const spare = !hasKey && !copy && client.spareKey && env[client.spareKey]
  if (spare) passed.push([client.keys[0] ?? '', spare])
  const tokens = new Set<string>()
  return {
    env: Object.fromEntries(passed),
    files: passed.map(([, value]) => value).filter((value) => path.isAbsolute(value) && statOf(value)),
    isSignedIn: hasKey || Boolean(copy || spare),
    during: (work) => (own && copy ? lend(own, copy, tokens, work) : work()),
    redact: (text) => [...tokens].reduce((rest, token) => rest.replaceAll(token, '[REDACTED]'), text),
  }
}
