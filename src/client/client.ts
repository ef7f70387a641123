import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import type { Env } from '../config/project.ts'
import { ReplayerError } from '../system/errors.ts'
import { findProgram } from '../system/process/programs.ts'
import { describeFailure, runCommand } from '../system/process/run-command.ts'

/** An agent client, as a program to find and sign in. Targets and judges share it. */
export interface Client {
  /** As in "Claude Code". */
  title: string
  program: string
  /** Its name on npm. */
  package: string
  /** The first version that is taken to have all the flags in use. */
  oldest: string
  /** The variables that choose its provider and sign it in. Proxies and certificates are added for every client. */
  variables(name: string, env: Env): boolean
  /** Any one of these signs it in, and the user's login is then left alone. */
  keys: readonly string[]
  /** A key that the client does not read itself. It is passed as the first of `keys`, where there is no login either. */
  spareKey?: string
  login?: {
    /** Where it keeps its state, from a home. */
    folder: string
    /** The variable that moves that folder. */
    folderVariable?: string
    /** The variable that stands in for the home. */
    homeVariable?: string
    file: string
  }
  /** What to do when it is not signed in. */
  signInRemedy: string
}

export interface InstalledClient {
  /** The program, with links followed. */
  file: string
  version: string
  /** The folders that it needs in order to start. */
  folders: string[]
}

const found = new Map<string, Promise<InstalledClient>>()

/** An npm package keeps its binary in a sibling package, so it needs all of node_modules. */
function installationOf(file: string): string {
  return /^.*?[\\/]node_modules(?=[\\/])/.exec(file)?.[0] ?? file
}

const installCommand = (client: Client): string => `npm install -g ${client.package}@latest`

async function inspect(client: Client, file: string, env: Env): Promise<InstalledClient> {
  // Some clients write to their home even to say their version.
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-client-'))
  const result = await runCommand([file, '--version'], {
    cwd: home,
    env: { PATH: env.PATH, HOME: home },
    timeoutSeconds: 60,
    mostBytes: 1 << 16,
  }).finally(() => fs.rmSync(home, { recursive: true, force: true }))
  const version = /\d+\.\d+\.\d+/.exec(result.stdout.toString())?.[0]
  if (result.failure || !version) {
    const failure = result.failure ?? 'printed no version'
    const said = describeFailure(`${client.program} --version`, { ...result, failure }, String)
    throw new ReplayerError(`${client.title} does not start: ${said}\nInstall it again: ${installCommand(client)}`)
  }
  if (version.localeCompare(client.oldest, 'en', { numeric: true }) < 0) {
    const fault = `${client.title} ${version} is too old: replayer needs ${client.oldest} or later.`
    throw new ReplayerError(`${fault} Update it: ${installCommand(client)}`)
  }
  const node = findProgram('node', env)
  return { file, version, folders: [installationOf(file), ...(node ? [node, fs.realpathSync(node)] : [])] }
}

/** The client on PATH. Throws, with the remedy, where it is missing, broken or too old. */
export async function findClient(client: Client, env: Env): Promise<InstalledClient> {
  const onPath = findProgram(client.program, env)
  if (!onPath) {
    const fault = `${client.title} is not installed: there is no \`${client.program}\` on PATH.`
    throw new ReplayerError(`${fault} Install it: ${installCommand(client)}`)
  }
  const file = fs.realpathSync(onPath)
  const key = `${file} ${fs.statSync(file).mtimeMs}`
  const inspection = found.get(key) ?? inspect(client, file, env)
  found.set(key, inspection)
  return inspection
}

const ABOUT_SIGNING_IN = /\b40[13]\b|log ?in|logged in|api.key|unauthori[sz]ed|authenticat|credentials/i

/** A line to add to a client's error, where that may be about signing in. */
export function signInAdvice({ signInRemedy }: Client, said: string): string {
  return ABOUT_SIGNING_IN.test(said) ? `\n${signInRemedy}` : ''
}
