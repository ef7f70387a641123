import type { Project } from '../config/project.ts'
import { type GitHub, openGitHub } from '../github/github.ts'
import { oneLine, plural } from '../system/text/shorten.ts'
import { type Filing, fileIssues } from '../triage/filing/file-issues.ts'
import { titleOf } from '../triage/filing/ticket.ts'
import { redactOutput, say, tell } from './output.ts'

/** Opens GitHub for a command: the token stays out of the output, and a warning about it is shown. */
export async function connectGitHub(project: Project): Promise<GitHub | undefined> {
  const github = await openGitHub(project)
  if (github) redactOutput(github.redact)
  if (github?.warning) tell(`Warning: ${github.warning}`)
  return github
}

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
