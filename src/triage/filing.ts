import path from 'node:path'
import { GitHubError } from '../github/fault.ts'
import type { GitHub } from '../github/github.ts'
import { createIssue, hasLabel, type Issue, listIssues } from '../github/issues.ts'
import { ReplayerError } from '../system/errors.ts'
import { withLock } from '../system/files/lock.ts'
import { groupBy } from '../system/group.ts'
import { oneLine, plural } from '../system/text/shorten.ts'
import { type Entry, readPlan, readRegistry, updateEntry } from './registry/entries.ts'
import { findClashes } from './registry/ids.ts'
import { findFiled, ticketFor } from './ticket.ts'

export interface FilingOptions {
  /** Without it, this is a preview that cannot tell what is on GitHub. */
  github?: GitHub
  publish?: boolean
  /** Each result, and each warning, as soon as it is known, since a later issue may fail. */
  say(result: string): void
  tell(warning: string): void
}

const DIAGNOSIS_QUALITY = ['REASONING', 'KNOWLEDGE', 'CROSS-REF']
/** GitHub's answer to one issue's content. Any other fault would meet the next issue too. */
const UNPROCESSABLE = 422

/** An entry's plan, or why the entry is not for GitHub. */
function planOf(root: string, entry: Entry): { plan?: string; skipped?: string } {
  if (DIAGNOSIS_QUALITY.includes(entry.type?.toUpperCase() ?? '') && entry.code_fix !== true)
    return { skipped: 'about diagnosis quality (add `code_fix: true` to file one)' }
  const plan = readPlan(root, entry)
  if (plan?.trim()) return { plan }
  return { skipped: entry.fix_plan ? 'whose fix_plan names no plan under issues/' : 'with no fix_plan' }
}

function requireDistinctIds(entries: Entry[]): void {
  const ids = [...new Set(findClashes(entries).map(({ entry }) => entry.id))]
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

async function fileAll(root: string, { github, publish, say, tell }: FilingOptions): Promise<boolean> {
  const entries = readRegistry(root)
  requireDistinctIds(entries)
  const unfiled = entries
    .filter(({ status, github_issue }) => status?.toLowerCase() === 'open' && !github_issue)
    .map((entry) => ({ entry, ...planOf(root, entry) }))
  for (const [reason, group] of groupBy(unfiled, ({ skipped }) => skipped))
    say(`Skipped ${plural(group.length, 'issue')} ${reason}: ${oneLine(group.map(({ entry }) => entry.id).join(', '))}`)
  const chosen = unfiled.flatMap(({ entry, plan }) => (plan ? { entry, plan } : []))
  if (!chosen.length) say('Nothing to file.')
  // All of them, because GitHub may have dropped the label that would narrow the list.
  const issues: Issue[] = github && chosen.length ? await listIssues(github, { state: 'all' }) : []

  let isFine = true
  for (const { entry, plan } of chosen) {
    const ticket = ticketFor(entry, plan, github?.redact ?? String)
    const found = github && (await findFiled(github, entry, issues))
    if (found) {
      say(`${entry.id} is already filed: ${found.url}`)
      if (publish) await writeBack(root, entry, found)
    } else if (github && publish) {
      try {
        const issue = await createIssue(github, ticket)
        issues.push(issue)
        say(`Filed ${entry.id}: ${issue.url}`)
        const dropped = ticket.labels.filter((label) => !hasLabel(issue, label)).join(', ')
        const remedy = 'Add them by hand, and give the account push access.'
        if (dropped) tell(`Warning: GitHub dropped the labels ${dropped} from ${entry.id}. ${remedy}`)
        await writeBack(root, entry, issue)
      } catch (error) {
        if (!(error instanceof GitHubError && error.status === UNPROCESSABLE)) throw error
        tell(`${entry.id} was not filed. ${error.message}`)
        isFine = false
      }
    } else say(`Would file ${oneLine(ticket.title, 4000)} (${ticket.labels.join(', ')})`)
  }
  return isFine
}

/** Files each open issue that has a plan, exactly once, and writes its URL back. A preview only reads. False where GitHub refused one. */
export function fileIssues(root: string, options: FilingOptions): Promise<boolean> {
  if (!options.publish) return fileAll(root, options)
  // Not the registry's own lock, which each write-back takes.
  return withLock(root, path.join(root, 'issues', 'filing'), () => fileAll(root, options))
}
