import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import type { Env } from '../config/project.ts'
import { ReplayerError } from '../system/errors.ts'
import { isFolder, isWithin, namesIn } from '../system/files/walk.ts'
import { findProgram } from '../system/process/programs.ts'
import { runCommand } from '../system/process/run-command.ts'
import { oneLine } from '../system/text/shorten.ts'

/** What commands see of this machine. */
export interface HostView {
  /** Arguments for bubblewrap. */
  mounts: string[]
  /** The folders of PATH that can be seen. */
  path: string[]
  variables: Record<string, string>
}

/** Folders that the user lets commands read, and the setting that lists them, for messages. */
export interface Exposed {
  folders: readonly string[]
  setting: string
}

export const ISOLATION = ['--unshare-all', '--clearenv', '--cap-drop', 'ALL', '--die-with-parent', '--new-session']
const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32']
const ETC =
  /^(alternatives|ca-certificates|chromium(\.d)?|crypto-policies|fonts|group|java.*|ld\.so\..*|ld-musl.*|localtime|mime\.types|nsswitch\.conf|os-release|passwd|protocols|python[\d.]*|services)$/
const CERTIFICATES = ['ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf', 'pki/tls/certs', 'pki/ca-trust']
const GLOBAL_NPMRC = ['/usr/etc/npmrc', '/usr/local/etc/npmrc']
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include']

/** The only folders of a home that PATH alone brings in, each with what its programs need. ~/bin is the user's own. */
const HOME_TOOLCHAINS: Record<string, string[]> = {
  '.bun/bin': [],
  '.cargo/bin': ['.rustup'],
  '.deno/bin': [],
  '.pyenv/shims': ['.pyenv'],
  '.rbenv/shims': ['.rbenv'],
  'go/bin': [],
}

function real(location: string): string {
  return fs.existsSync(location) ? fs.realpathSync(location) : path.resolve(location)
}

function withLibraries(folder: string): string[] {
  return [folder, ...(path.basename(folder) === 'bin' ? BESIDE_BIN.map((name) => path.join(folder, '..', name)) : [])]
}

export function pathFolders(env: Env): string[] {
  const folders = [
    path.dirname(process.execPath),
    ...(env.PATH ?? '').split(path.delimiter),
    '/usr/local/bin',
    '/usr/bin',
    '/bin',
  ]
  return [...new Set(folders.filter(path.isAbsolute).map((folder) => path.resolve(folder)))]
}

/** Builds the root from an allowlist. `checkouts` and the home folder are covered even where they lie in /usr. */
export function hostView(
  env: Env,
  checkouts: readonly string[],
  expose?: Exposed,
  programs: readonly string[] = [],
): HostView {
  const home = real(env.HOME || os.homedir())
  const homes = [home, real(os.homedir())].filter((folder) => folder !== '/')
  const secret = [...homes, ...checkouts.map(real)].filter((folder) => folder !== '/')
  const holdsSecret = (folder: string): boolean =>
    [...secret, real(os.tmpdir()), '/tmp', '/run', '/etc'].some((one) => isWithin(real(folder), one))
  const isSystem = (folder: string): boolean => SYSTEM.some((one) => isWithin(one, folder))
  const isPrivate = (folder: string): boolean =>
    [...secret, '/home', '/run', '/tmp'].some((one) => isWithin(one, real(folder)))

  const exposed = (expose?.folders ?? []).map((given) => {
    const folder = path.resolve(
      checkouts[0] ?? '',
      given.replace(/^~(?=\/|$)/, () => home),
    )
    if (!fs.existsSync(folder))
      throw new ReplayerError(`${expose?.setting} names ${given}, which does not exist. Correct or remove it.`)
    if (!holdsSecret(folder)) return folder
    throw new ReplayerError(
      `${expose?.setting} names ${given}, which holds the home folder, the checkout, /etc, /run or /tmp. Name only the toolchain's folder.`,
    )
  })
  const toolchains = pathFolders(env).flatMap((folder) => {
    const needs = HOME_TOOLCHAINS[path.relative(home, real(folder))]
    if (needs) return [folder, ...needs.map((name) => path.join(home, name))]
    return isPrivate(folder) || isSystem(folder) ? [] : withLibraries(folder)
  })
  // conda-forge's Node, for one, is linked to libraries of its own.
  const libraries = path.join(process.execPath, '../../lib')
  const linked = isSystem(libraries) ? [] : namesIn(libraries).filter((name) => /\.so(\.|$)/.test(name))
  const node = [
    process.execPath,
    ...linked.map((name) => path.join(libraries, name)),
    ...['npm', 'npx', 'corepack', 'pnpm', 'yarn', '../lib/node_modules', '../include/node'].map((name) =>
      path.join(process.execPath, '..', name),
    ),
  ]
  const etc = [...namesIn('/etc').filter((name) => ETC.test(name)), ...CERTIFICATES].map((name) => `/etc/${name}`)
  const shown = [...new Set([...toolchains, ...node, ...programs, ...etc, ...exposed])].filter(
    (one) => fs.existsSync(one) && !holdsSecret(one),
  )

  const mounts: string[] = []
  const placed: { location: string; isShown: boolean }[] = []
  const wanted = [
    ...[...SYSTEM.filter(isFolder), ...shown].map((location) => ({ location, isShown: true })),
    ...secret.map((location) => ({ location, isShown: false })),
  ]
  const canSee = (location: string): boolean =>
    placed.findLast((one) => isWithin(one.location, location))?.isShown ?? false
  for (const { location, isShown } of wanted.sort((a, b) => a.location.length - b.location.length)) {
    if (canSee(location) === isShown) continue
    placed.push({ location, isShown })
    // npm and its kin find their own files through the link's target.
    const isLink = (SYSTEM.includes(location) || node.includes(location)) && fs.lstatSync(location).isSymbolicLink()
    if (!isShown) mounts.push('--tmpfs', location)
    else mounts.push(...(isLink ? ['--symlink', fs.readlinkSync(location)] : ['--ro-bind', location]), location)
  }
  for (const file of GLOBAL_NPMRC)
    if (fs.existsSync(file) && canSee(real(file))) mounts.push('--ro-bind', os.devNull, real(file))
  const rustup = path.join(home, '.rustup')
  return {
    mounts,
    path: pathFolders(env).filter((folder) => canSee(folder) || folder === path.dirname(process.execPath)),
    variables: isFolder(rustup) && canSee(rustup) ? { RUSTUP_HOME: rustup } : {},
  }
}

/** Tries bubblewrap. Gives its path where it works, and otherwise the cause and the remedy. */
export async function findBubblewrap(env: Env): Promise<{ program: string } | { fault: string }> {
  const found = findProgram('bwrap', env)
  if (!found)
    return { fault: 'bubblewrap (bwrap) is not on PATH. Install it on Linux, as with `apt-get install bubblewrap`.' }
  const program = path.resolve(found)
  const probe = [program, ...ISOLATION, '--proc', '/proc', '--dev', '/dev', ...hostView(env, []).mounts]
  const { failure, stderr } = await runCommand([...probe, '/bin/sh', '-c', ':'], {
    cwd: '/',
    env: {},
    timeoutSeconds: 30,
    mostBytes: 1024,
  })
  if (!failure) return { program }
  return {
    fault: `bubblewrap cannot make one here (${oneLine(stderr) || `it ${failure}`}). It needs unprivileged user namespaces: on Ubuntu 24.04 and later, add an AppArmor rule that grants \`userns\` to ${found}; in a container, allow them in its security options.`,
  }
}
