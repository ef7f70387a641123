import { z } from 'zod'
import { modeOf } from '../config/project.ts'
import type { TargetSettings } from '../config/settings.ts'
import { parseReply } from '../github/fault.ts'
import { configuredRepo, openGitHub } from '../github/github.ts'
import { NO_TOKEN } from '../github/token.ts'
import { judgeId } from '../judge/judge-types.ts'
import { describeUntracked, untrackedInstructions } from '../recording/instruction-files.ts'
import type { Session } from '../run/session.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { type Observation, ok, problem, warning } from '../system/observation.ts'
import { forShell } from '../system/text/escape.ts'
import { oneLine, plural } from '../system/text/shorten.ts'
import { investibookSettings } from '../target/investibook/investibook.ts'
import { TARGETS, targetWords } from '../target/target-types.ts'
import { plainAnswer } from '../transcript/transcript.ts'
import { planFile, REGISTRY_PATH, readPlan, readRegistry } from '../triage/registry/entries.ts'
import { findClashes, knownMarks, readBase } from '../triage/registry/ids.ts'
import { openSession } from './context.ts'
import { examineCases } from './examine-cases.ts'
import { examineSnapshots } from './examine-snapshots.ts'
import { PLUGIN_ADVICE, vitestConfigIn } from './init.ts'
import { type ExitCode, say } from './output.ts'

interface Options {
  profile?: string
  base?: string
}

function* examineSetUp({ project, checkout }: Session): Iterable<Observation> {
  yield ok('The settings are valid.')
  const config = vitestConfigIn(project.root)
  if (!config) yield problem('There is no vitest config. Run: npx replayer init')
  else if (!config.hasPlugin) yield warning(`${config.name} does not seem to load the plugin. ${PLUGIN_ADVICE}`)
  const { files, skills } = checkout.skillsOf(project)
  yield files.length
    ? ok(`${plural(skills.length, 'skill')} tracked, in ${plural(files.length, 'file')}.`)
    : warning('No skill is tracked, so no edit makes a recording stale. Set "skills" in replayer.yaml.')
  for (const name of untrackedInstructions(project.root, [checkout.skillsOf(project)]))
    yield warning(describeUntracked(name))
}

function* examineIssues(root: string, base: string | undefined): Iterable<Observation> {
  const entries = readRegistry(root)
  const clashes = findClashes(entries, base === undefined ? undefined : readBase(root, base))
  const remedy = `Run: npx replayer renumber${base === undefined ? '' : ` --base ${forShell(base)}`}`
  for (const { entry, keeper } of clashes) {
    const other = keeper ? `"${oneLine(keeper.title, 80)}"` : `another issue on ${base}`
    yield problem(`${entry.id} is the ID of both "${oneLine(entry.title, 80)}" and ${other}. ${remedy}`)
  }
  for (const entry of entries) {
    if (!entry.fix_plan || entry.status !== 'open' || entry.github_issue || readPlan(root, entry) !== undefined)
      continue
    const fault = planFile(root, entry) ? 'does not exist. Write it' : 'is outside issues/ and is never read. Move it'
    yield warning(`The plan of ${entry.id}, ${oneLine(entry.fix_plan)}, ${fault}, or remove fix_plan.`)
  }
  const ids = new Set(entries.map(({ id }) => id))
  for (const mark of knownMarks(root).filter(({ id }) => !ids.has(id))) {
    yield warning(`cases/${mark.case}/expected.md:${mark.line}: ${mark.id} is not in ${REGISTRY_PATH}. Correct the ID.`)
  }
  if (entries.length && !clashes.length) yield ok(`${plural(entries.length, 'issue')} in ${REGISTRY_PATH}.`)
}

export function* examineRegistry({ project }: Session, options: Options): Iterable<Observation> {
  try {
    yield* examineIssues(project.root, options.base)
  } catch (error) {
    if (!(error instanceof ReplayerError)) throw error
    yield problem(error.message)
  }
}

const ANSWER = plainAnswer('The root cause is an expired certificate on the gateway. I ruled out a DNS failure.')
const ITEMS = [
  'Identifies an expired certificate on the gateway as the root cause',
  'Identifies a DNS failure as the root cause',
]

/** Asks the judge about one item that is met, and one that is ruled out. */
async function* examineJudge(session: Session): AsyncIterable<Observation> {
  const judge = `The judge (${judgeId(session.project.settings.judge)})`
  const measure = 'Measure it: npx replayer calibrate'
  try {
    const [plain, ruledOut] = await session.judge(ITEMS, ANSWER)
    if (ruledOut?.result === 'met') yield problem(`${judge} passed a cause that the answer rules out. ${measure}`)
    else if (plain?.result !== 'met') yield warning(`${judge} did not pass a plain statement. ${measure}`)
    else yield ok(`${judge} passes a plain statement, and not a cause that was ruled out.`)
  } catch (error) {
    yield problem(`${judge} failed: ${messageOf(error)}`)
  }
}

function* examineTargetFiles({ project, checkout }: Session, target: TargetSettings): Iterable<Observation> {
  const { names, ignored } = checkout.targetFiles(project, targetWords({ ...project.settings, target }))
  if (names.length) yield ok(`A live recording depends on the target's ${oneLine(names.join(', '), 400)}.`)
  if (!ignored.length) return
  const remedy = 'If it is built, add its sources to "skills" in replayer.yaml.'
  yield warning(
    `git ignores the target's ${oneLine(ignored.join(', '), 200)}, so a change there makes no recording stale. ${remedy}`,
  )
}

async function* examineTargets(session: Session, { profile }: Options): AsyncIterable<Observation> {
  const { settings, entries } = session.project
  const configured = [settings, ...entries.values()].flatMap(({ target }) => target ?? [])
  const all = profile ? [investibookSettings(settings.target, profile)] : configured
  for (const target of new Map(all.map((one) => [JSON.stringify(one), one])).values()) {
    try {
      yield* examineTargetFiles(session, target)
      const own = TARGETS.of(target).examine?.(target, session.project)
      if (own) yield* own
      else {
        await session.openTarget(session.project, target)
        yield ok(`The ${target.type} target loads. It was not run.`)
      }
    } catch (error) {
      yield problem(`The target failed: ${messageOf(error)}`)
    }
  }
}

const repoSchema = z.object({
  full_name: z.string(),
  archived: z.boolean().optional(),
  has_issues: z.boolean().optional(),
  permissions: z.object({ push: z.boolean().optional() }).optional(),
})

/** Tests the token against the repository, with reads only. */
export async function* examineGitHub({ project }: Session): AsyncIterable<Observation> {
  const name = configuredRepo(project)
  if (!name) return
  try {
    const github = await openGitHub(project)
    if (!github) return yield warning(`GitHub is skipped: ${NO_TOKEN}`)
    if (github.warning) yield warning(github.warning)
    const { octokit, owner, repo } = github
    const login = await github.login()
    const found = parseReply(repoSchema, (await octokit.rest.repos.get({ owner, repo })).data, 'a repository')
    if (found.archived) return yield problem(`${name} is archived. Set github.repo to a repository in use.`)
    if (found.has_issues === false) return yield problem(`${name} has issues turned off. Turn them on in its settings.`)
    await octokit.rest.issues.listForRepo({ owner, repo, per_page: 1 })
    yield ok(`The GitHub token from ${github.tokenSource} reads the issues of ${name} as ${login ?? 'a bot'}.`)
    // The permissions describe a user's role, and say nothing about a bot's token.
    if (login && found.permissions?.push === false) {
      yield warning(
        `${login} cannot push to ${name}, so GitHub will drop the labels of filed issues. Grant write access.`,
      )
    }
  } catch (error) {
    yield problem(messageOf(error))
  }
}

const EXAMINATIONS = [
  examineSetUp,
  examineCases,
  examineSnapshots,
  examineRegistry,
  examineJudge,
  examineTargets,
  examineGitHub,
]

export async function run(options: Options): Promise<ExitCode> {
  const session = openSession('replay')
  modeOf(session.project.env)
  const counts = { ok: 0, warning: 0, problem: 0 }
  for (const examine of EXAMINATIONS) {
    for await (const { level, message } of examine(session, options)) {
      counts[level]++
      say(`${level.padEnd(8)} ${message.replaceAll('\n', '\n         ')}`)
    }
  }
  say(`\n${plural(counts.problem, 'problem')}, ${plural(counts.warning, 'warning')}.`)
  return counts.problem ? 1 : 0
}
