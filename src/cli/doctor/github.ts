import { z } from 'zod'
import { parseReply } from '../../github/fault.ts'
import { configuredRepo, openGitHub } from '../../github/github.ts'
import { NO_TOKEN } from '../../github/token.ts'
import { messageOf } from '../../system/errors.ts'
import { ok, problem, warning } from '../../system/observation.ts'
import type { Examination } from './examination.ts'

const repoSchema = z.object({
  full_name: z.string(),
  archived: z.boolean().optional(),
  has_issues: z.boolean().optional(),
  permissions: z.object({ push: z.boolean().optional() }).optional(),
})

/** Tests the token against the repository, with reads only. */
export const examineGitHub: Examination = async function* ({ project }) {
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
