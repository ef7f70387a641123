import { ReplayerError } from '../../system/errors.ts'
import { groupBy } from '../../system/group.ts'
import { git } from '../../system/process/git.ts'
import { type Entry, parseRegistry, REGISTRY_PATH } from './entries.ts'

/** Another branch's registry, and the IDs that both branches had when they parted. */
export interface BaseRegistry {
  entries: Entry[]
  inherited: Set<string>
}

export interface Clash {
  /** The entry that needs a new ID. */
  entry: Entry
  /** The entry in this registry that keeps the ID. There is none where only the base has it. */
  keeper?: Entry
}

function registryAt(root: string, commit: string, name: string): Entry[] {
  const { ok, stdout } = git(root, ['show', `${commit}:./${REGISTRY_PATH}`])
  return ok ? parseRegistry(`${name}:${REGISTRY_PATH}`, stdout) : []
}

export function readBase(root: string, ref: string): BaseRegistry {
  const commit = git(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]).stdout.trim()
  if (!commit) throw new ReplayerError(`git knows no commit "${ref}" here. Fetch it, or give another --base.`)
  const fork = git(root, ['merge-base', 'HEAD', commit]).stdout.trim()
  const inherited = new Set((fork ? registryAt(root, fork, fork) : []).map(({ id }) => id))
  return { entries: registryAt(root, commit, ref), inherited }
}

function isSameIssue(a: Entry, b: Entry): boolean {
  if (a.fingerprint && b.fingerprint) return a.fingerprint === b.fingerprint
  return a.title === b.title || Boolean(a.github_issue && a.github_issue === b.github_issue)
}

/** An ID stays with the base's issue, else with a filed one, else with the first. */
export function findClashes(entries: readonly Entry[], base?: BaseRegistry): Clash[] {
  const theirs = new Map(base?.entries.map((entry) => [entry.id, entry]))
  return [...groupBy(entries, ({ id }) => id || undefined)].flatMap(([id, holders]) => {
    const rival = theirs.get(id)
    const ours = holders.find(({ github_issue }) => github_issue) ?? holders[0]
    const same = rival && holders.find((holder) => isSameIssue(holder, rival))
    // An ID from before the branches parted is one issue, however it was retitled since.
    const keeper = same ?? (!rival || base?.inherited.has(id) ? ours : undefined)
    return holders.filter((entry) => entry !== keeper).map((entry) => ({ entry, keeper }))
  })
}
