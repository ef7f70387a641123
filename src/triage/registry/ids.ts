import path from 'node:path'
import { ReplayerError } from '../../system/errors.ts'
import { readText } from '../../system/files/read.ts'
import { namesIn } from '../../system/files/walk.ts'
import { groupBy } from '../../system/group.ts'
import { git } from '../../system/process/git.ts'
import { type Entry, parseRegistry, REGISTRY_PATH } from './entries.ts'

export interface KnownMark {
  id: string
  case: string
  line: number
}

function rubricText(root: string, name: string): string {
  try {
    return readText(path.join(root, 'cases', name, 'expected.md')) ?? ''
  } catch {
    // The case's own test reports a rubric that cannot be read.
    return ''
  }
}

/** Everything in the rubrics that looks like a `known:` mark, including one that is commented out for now. */
export function knownMarks(root: string): KnownMark[] {
  return namesIn(path.join(root, 'cases')).flatMap((name) =>
    rubricText(root, name)
      .split('\n')
      .flatMap((text, index) =>
        [...text.matchAll(/known ?[:：]\s*ISS-(\d+)/gi)].map(([, digits]) => ({
          id: `ISS-${digits}`,
          case: name,
          line: index + 1,
        })),
      ),
  )
}

const numberOf = (id: string): number => Number(/^ISS-(\d{1,9})$/i.exec(id)?.[1] ?? 0)

/** The IDs after the highest entry, less those that a folder, a `known:` mark or a link still stands for. */
export function* freeIds(root: string, entries: readonly Entry[]): Generator<string, never> {
  const spokenFor = [
    ...namesIn(path.join(root, 'issues')),
    ...knownMarks(root).map(({ id }) => id),
    ...entries.flatMap(({ possible_duplicates, fix_plan = '' }) => [...possible_duplicates, path.dirname(fix_plan)]),
  ]
  const taken = new Set(spokenFor.map(numberOf))
  for (let number = entries.reduce((most, { id }) => Math.max(most, numberOf(id)), 0) + 1; ; number++) {
    if (!taken.has(number)) yield `ISS-${String(number).padStart(4, '0')}`
  }
}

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
