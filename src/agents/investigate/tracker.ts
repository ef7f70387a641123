import { isGone } from '../../github/actions.ts'
import { markerFor } from '../../github/body.ts'
import { type GitHub, isPublic } from '../../github/github.ts'
import { ReplayerError } from '../../system/errors.ts'
import { git } from '../../system/process/git.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { githubTools } from '../autopilot/github-tools.ts'
import { LiveSource } from '../autopilot/live-source.ts'
import { logTool } from '../autopilot/log-tool.ts'
import { runTools } from '../autopilot/run-tools.ts'
import type { Repository, Source } from '../autopilot/source.ts'
import type { Tool } from '../loop/tool.ts'
import { FileAccess } from '../tools/file-access.ts'

/** An earlier report would only lead to the same conclusion. */
export function withoutReports<Thread extends { comments: { body: string }[] }>(thread: Thread): Thread {
  return { ...thread, comments: thread.comments.filter(({ body }) => !body.startsWith(markerFor('investigate'))) }
}

/**
 * The read-only GitHub tools, for the issue's own repository and no other: a stranger wrote the issue, and can read the
 * report. Diffs leave out the `hidden` folders.
 */
export function openTracker(
  github: GitHub,
  redact: Redact,
  hidden: readonly string[],
): { tools: Tool[]; close(): void } {
  const live = new LiveSource(github, [])
  const own = `${github.owner}/${github.repo}`
  const source: Source = {
    repository(name, stop): Repository {
      if (name && ![own, github.repo].some((one) => one.toLowerCase() === name.toLowerCase()))
        throw new Error(`Only ${own} may be read.`)
      const repository = live.repository(own, stop)
      return { ...repository, issue: async (number) => withoutReports(await repository.issue(number)) }
    },
  }
  const runs = runTools(source, new FileAccess([])).filter(({ name }) => name !== 'wait_for_workflow_run')
  return {
    tools: [...githubTools(source, redact, hidden), ...runs, logTool(source, redact, new Map())],
    close: live.close,
  }
}

/** A report quotes the checkout. So a public issue gets none if that is of another repository, unless that is public too. */
export async function requireQuotable(github: GitHub, issueUrl: string, checkout: string): Promise<void> {
  const origin = git(checkout, ['remote', 'get-url', 'origin']).stdout.trim()
  const [, host, name] =
    /^(?:\w+:\/\/)?(?:[^/]*@)?(\w[\w.-]*)(?::\d+\/|:|(?<=\/\/.*)\/)(.+?)(?:\.git)?\/?$/.exec(origin) ?? []
  const own = `${github.owner}/${github.repo}`
  if (!name || name.toLowerCase() === own.toLowerCase() || !(await isPublic(github))) return
  const [owner = '', repo = ''] = name.split('/')
  const isOpen =
    host === new URL(issueUrl).hostname &&
    (await isPublic({ ...github, owner, repo }).catch((error: unknown) =>
      isGone(error) ? false : Promise.reject(error),
    ))
  if (!isOpen)
    throw new ReplayerError(
      `The issues of ${own} are public, and the report may quote ${name}, which is not known to be. Leave out --publish, or set investigate.discloseCheckout to true.`,
    )
}
