import { redactorOf } from '../config/credentials.ts'
import type { GitHub } from '../github/github.ts'
import { NO_TOKEN } from '../github/token.ts'
import { oneLine, plural } from '../system/text/shorten.ts'
import { type Filing, fileIssues } from '../triage/filing/file-issues.ts'
import { titleOf } from '../triage/filing/ticket.ts'
import { connectGitHub, currentProject } from './context.ts'
import { type ExitCode, redactOutput, say, tell } from './output.ts'

function show(filing: Filing): void {
  switch (filing.kind) {
    case 'skipped':
      say(`Skipped ${plural(filing.ids.length, 'issue')} ${filing.reason}: ${oneLine(filing.ids.join(', '))}`)
      break
    case 'would-file':
      say(`Would file ${oneLine(titleOf(filing.entry), 4000)} (${filing.labels.join(', ')})`)
      break
    case 'found':
      say(`${filing.entry.id} is already filed: ${filing.url}`)
      break
    case 'refused':
      tell(`${filing.entry.id} was not filed. ${filing.cause}`)
      break
    case 'filed':
      say(`Filed ${filing.entry.id}: ${filing.url}`)
      if (!filing.droppedLabels.length) break
      tell(
        `Warning: GitHub dropped the labels ${filing.droppedLabels.join(', ')} from ${filing.entry.id}. Add them by hand, and give the account push access.`,
      )
  }
}

/** Files the registry's issues, or previews that, and prints each step. False where GitHub refused one. */
export async function fileAndShow(root: string, github: GitHub | undefined, publish = false): Promise<boolean> {
  const kinds = new Set<Filing['kind']>()
  const onFiling = (filing: Filing): void => {
    kinds.add(filing.kind)
    show(filing)
  }
  await fileIssues(root, { github, publish, onFiling })
  kinds.delete('skipped')
  if (!kinds.size) say('Nothing to file.')
  return !kinds.has('refused')
}

export async function run({ publish }: { publish?: boolean }): Promise<ExitCode> {
  const project = currentProject()
  redactOutput(redactorOf(project))
  const github = await connectGitHub(project)
  if (!github) {
    tell(`${publish ? 'Filing' : 'The check for issues that are already filed'} was skipped: ${NO_TOKEN}`)
    if (publish) return 2
  }
  const isFine = await fileAndShow(project.root, github, publish)
  if (!publish) say('This was a preview, and changed nothing. To file: npx replayer file --publish')
  return isFine ? 0 : 2
}
