import path from 'node:path'
import { parseIssue } from '../agents/autopilot/failure.ts'
import { investigationComment } from '../agents/investigate/comment.ts'
import { pushFix } from '../agents/investigate/fix-branch.ts'
import { readIssueFile, threadText } from '../agents/investigate/issue-text.ts'
import { investigate, type PipelineRun } from '../agents/investigate/pipeline.ts'
import { openTracker, requireQuotable, withoutReports } from '../agents/investigate/tracker.ts'
import { checkoutSource, openWorkbench, requireSandbox } from '../agents/investigate/workbench/workbench.ts'
import { requireAgent } from '../agents/loop/run-agent.ts'
import type { Project } from '../config/project.ts'
import { markerFor } from '../github/body.ts'
import { upsertComment } from '../github/comments.ts'
import type { GitHub } from '../github/github.ts'
import { readIssue } from '../github/issues.ts'
import { findToken, NO_TOKEN } from '../github/token.ts'
import { revParse } from '../sandbox/copy.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { shown } from '../system/files/read.ts'
import { isFolder } from '../system/files/walk.ts'
import { scratchPath, writeFiles } from '../system/files/write.ts'
import { git } from '../system/process/git.ts'
import { codeSpan } from '../system/text/escape.ts'
import { describeCall } from '../transcript/transcript.ts'
import { connectGitHub, openSession } from './context.ts'
import { type ExitCode, say, sayJson, tell } from './output.ts'

interface Options {
  issueFile?: string
  publish?: boolean
  json?: boolean
  unsafeNoSandbox?: boolean
}

interface Subject {
  /** Names the folder of its files. */
  name: string
  text: string
  online?: { github: GitHub; number: number; url: string }
}

async function readSubject(
  project: Project,
  issue: string | undefined,
  { issueFile, publish }: Options,
): Promise<Subject> {
  if ((issue === undefined) === (issueFile === undefined))
    throw new ReplayerError("Give either an issue's number or --issue-file.")
  if (issueFile !== undefined) {
    if (publish)
      throw new ReplayerError('--publish needs an issue on GitHub. Give its number in place of --issue-file.')
    return { name: path.parse(issueFile).name, text: readIssueFile(path.resolve(issueFile)) }
  }
  const { repo, number } = parseIssue(issue ?? '')
  const github = await connectGitHub(project)
  if (!github) throw new ReplayerError(`The issue cannot be read: ${NO_TOKEN} Or use --issue-file.`)
  const own = `${github.owner}/${github.repo}`
  if (repo && repo.toLowerCase() !== own.toLowerCase())
    throw new ReplayerError(`"${issue}" is not an issue of ${own}. Give its number.`)
  const thread = await readIssue(github, number)
  return {
    name: String(number),
    text: github.redact(threadText(withoutReports(thread))),
    online: { github, number: thread.number, url: thread.url },
  }
}

/** Keeps the result, the screenshots and a proved fix's patch. Returns the patch's path. */
function keep(root: string, name: string, { result, screenshots, change }: PipelineRun): string | undefined {
  const folder = scratchPath(
    root,
    'investigations',
    `${name}-${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}`,
  )
  const files = [
    ['result.json', `${JSON.stringify(result, null, 2)}\n`] as const,
    ...screenshots,
    ...(change ? [['fix.patch', change.patch] as const] : []),
  ]
  writeFiles(files.map(([file, content]) => [path.join(folder, file), content]))
  tell(`Its files are in ${shown(folder)}`)
  return change && shown(path.join(folder, 'fix.patch'))
}

/** The only writes that an investigation makes. Returns whether all of them succeeded. */
async function publish(
  project: Project,
  { github, number, url }: NonNullable<Subject['online']>,
  source: { folder: string; commit: string },
  { result, change }: PipelineRun,
): Promise<boolean> {
  const branch = `bot/fix-${number}`
  let [where, pushed] = [
    `It is on the branch ${codeSpan(branch)}, and is not merged. If you reported this, please try that branch and say whether it fixes it.`,
    true,
  ]
  try {
    const token = (await findToken(project))?.value ?? ''
    const message = `${result.fix?.commitMessage}`
    if (change)
      pushFix({
        repository: source.folder,
        parent: source.commit,
        branch,
        patch: change.patch,
        message,
        auth: { host: new URL(url).host, token },
      })
  } catch (error) {
    tell(github.redact(`replayer: ${messageOf(error)}`))
    ;[where, pushed] = ['It could not be pushed. A maintainer can find its patch among the files of this run.', false]
  }
  const comment = await upsertComment(github, number, markerFor('investigate'), investigationComment(result, where))
  tell(`The comment is ${comment.action}${comment.url ? `: ${comment.url}` : '.'}`)
  return pushed
}

export async function run(issue: string | undefined, options: Options): Promise<ExitCode> {
  const session = openSession('live')
  const { project, signal } = session
  const { env, settings } = project
  const unsafe = options.unsafeNoSandbox ?? false
  requireAgent(project)
  if (!unsafe) await requireSandbox(env)
  const { source, omit, hidden } = checkoutSource(project)
  if (
    git(source.folder, ['status', '--porcelain', '--untracked-files=no', '.'], {
      GIT_OPTIONAL_LOCKS: '0',
    }).stdout.trim()
  ) {
    tell('warning: HEAD is investigated, without your uncommitted changes.')
  }
  if (!settings.investigate.setup && isFolder(path.join(source.folder, 'node_modules')))
    tell('warning: the sandbox sees no installed dependencies. Give investigate.setup the command that installs them.')
  const subject = await readSubject(project, issue, options)
  const { online } = subject
  if (options.publish && online && !settings.investigate.discloseCheckout)
    await requireQuotable(online.github, online.url, source.folder)
  const redact = (text: string): string => session.redact(online ? online.github.redact(text) : text)
  const prefix = revParse(source, '--show-prefix')
  const tracker =
    online &&
    openTracker(
      online.github,
      redact,
      hidden.map((folder) => prefix + folder),
    )
  const outcome = await session.diagnose(() =>
    investigate({
      project,
      skills: session.checkout.skillsOf(project),
      issue: subject.text,
      openBench: () => openWorkbench({ source, omit, hidden, settings: settings.investigate, env, unsafe, signal }),
      tools: tracker?.tools,
      redact,
      signal,
      onStage: (stage) => tell(`${stage}…`),
      onEvent: (event) => event.type === 'call' && tell(`  ${describeCall(event.call, 100)}`),
    }).finally(tracker?.close),
  )
  const { result } = outcome
  const patch = keep(project.root, subject.name, outcome)
  if (options.json) sayJson(result)
  else say(investigationComment(result, patch && `Apply it with ${codeSpan(`git apply ${patch}`)}.`))
  const isWorthPosting = result.classify && !signal.aborted
  if (options.publish && online && isWorthPosting && !(await publish(project, online, source, outcome))) return 2
  if (result.failed) tell(`replayer: the ${result.failed.stage} stage failed. ${result.failed.message}`)
  if (result.failed?.kind === 'model' || result.failed?.kind === 'sandbox') return 2
  return result.failed || result.fix?.proved === false ? 1 : 0
}
