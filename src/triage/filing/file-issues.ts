import path from 'node:path'
import { GitHubError } from '../../github/fault.ts'
import type { GitHub } from '../../github/github.ts'
import { createIssue, hasLabel, type Issue, listIssues } from '../../github/issues.ts'
import { ReplayerError } from '../../system/errors.ts'
import { withLock } from '../../system/files/lock.ts'
import { duplicateIds, type Entry, readRegistry, updateEntry } from '../registry/entries.ts'
import { findFiled } from './already-filed.ts'
import { selectUnfiled } from './select.ts'
import { ticketFor } from './ticket.ts'

/** What became of an entry, or in a preview would. */
export type Filing =
  | { kind: 'skipped'; ids: string[]; reason: string }
  | { kind: 'would-file'; entry: Entry; labels: string[] }
  | { kind: 'found'; entry: Entry; url: string }
  | { kind: 'filed'; entry: Entry; url: string; droppedLabels: string[] }
  | { kind: 'refused'; entry: Entry; cause: string }

export interface FilingOptions {
  /** Without it, this is a preview that cannot tell what is on GitHub. */
  github?: GitHub
  publish?: boolean
  /** Called as soon as each is known, since a later one may fail. */
  onFiling: (filing: Filing) => void
}

/** GitHub's answer to one issue's content. Any other fault would meet the next issue too. */
const UNPROCESSABLE = 422

function requireDistinctIds(entries: Entry[]): void {
  const ids = duplicateIds(entries)
  if (!ids.length) return
  throw new ReplayerError(
    `Nothing was filed: issues/issues.yaml has more than one ${ids.join(', ')}. Run: npx replayer renumber`,
  )
}

function writeBack(root: string, { id }: Entry, { url }: Issue): Promise<void> {
  return updateEntry(root, id, (entry) => {
    entry.github_issue = url
  })
}

async function fileAll(root: string, { github, publish, onFiling }: FilingOptions): Promise<void> {
  const entries = readRegistry(root)
  requireDistinctIds(entries)
  const { chosen, skipped } = selectUnfiled(root, entries)
  for (const [reason, ids] of skipped) onFiling({ kind: 'skipped', ids, reason })
  // All of them, because GitHub may have dropped the label that would narrow the list.
  const issues: Issue[] = github && chosen.length ? await listIssues(github, { state: 'all' }) : []

  for (const { entry, plan } of chosen) {
    const ticket = ticketFor(entry, plan, github?.redact ?? String)
    const found = github && (await findFiled(github, entry, issues))
    if (found) {
      onFiling({ kind: 'found', entry, url: found.url })
      if (publish) await writeBack(root, entry, found)
    } else if (github && publish) {
      try {
        const issue = await createIssue(github, ticket)
        issues.push(issue)
        const droppedLabels = ticket.labels.filter((label) => !hasLabel(issue, label))
        onFiling({ kind: 'filed', entry, url: issue.url, droppedLabels })
        await writeBack(root, entry, issue)
      } catch (error) {
        if (!(error instanceof GitHubError && error.status === UNPROCESSABLE)) throw error
        onFiling({ kind: 'refused', entry, cause: error.message })
      }
    } else onFiling({ kind: 'would-file', entry, labels: ticket.labels })
  }
}

/** Files each open issue that has a plan, exactly once, and writes its URL back. A preview only reads. */
export function fileIssues(root: string, options: FilingOptions): Promise<void> {
  if (!options.publish) return fileAll(root, options)
  // Not the registry's own lock, which each write-back takes.
  return withLock(root, path.join(root, 'issues', 'filing'), () => fileAll(root, options))
}
