import { redactorOf } from '../config/credentials.ts'
import { NO_TOKEN } from '../github/token.ts'
import { fileIssues } from '../triage/filing.ts'
import { connectGitHub, currentProject } from './context.ts'
import { type ExitCode, redactOutput, say, tell } from './output.ts'

export async function run({ publish }: { publish?: boolean }): Promise<ExitCode> {
  const project = currentProject()
  redactOutput(redactorOf(project))
  const github = await connectGitHub(project)
  if (!github) {
    tell(`${publish ? 'Filing' : 'The check for issues that are already filed'} was skipped: ${NO_TOKEN}`)
    if (publish) return 2
  }
  const isFine = await fileIssues(project.root, { github, publish, say, tell })
  if (!publish) say('This was a preview, and changed nothing. To file: npx replayer file --publish')
  return isFine ? 0 : 2
}
