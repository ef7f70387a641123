import { oneLine } from '../system/text/shorten.ts'
import { readBase } from '../triage/registry/ids.ts'
import { renumber } from '../triage/registry/renumber.ts'
import { currentProject } from './context.ts'
import { type ExitCode, say } from './output.ts'

export async function run(options: { base?: string }): Promise<ExitCode> {
  const { root } = currentProject()
  const renumbered = await renumber(root, options.base === undefined ? undefined : readBase(root, options.base))
  if (!renumbered.length) say('Every issue has an ID of its own.')
  for (const { from, entry, marks, mixedPlan } of renumbered) {
    say(`${from} is now ${entry.id}: ${oneLine(entry.title)}`)
    for (const mark of marks) {
      say(`  Edit cases/${mark.case}/expected.md:${mark.line} to \`known: ${entry.id}\`, if it means this issue.`)
    }
    if (mixedPlan) say(`  ${mixedPlan} has a merge conflict. Keep the side that is about the other issue.`)
    if (entry.github_issue) say(`  Put [${entry.id}] in the title of ${oneLine(entry.github_issue)}`)
  }
  return 0
}
