import path from 'node:path'
import { redactorOf } from '../config/credentials.ts'
import { findCases } from '../foreign/find-cases.ts'
import { caseWriter } from '../foreign/write-case.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { plural } from '../system/text/shorten.ts'
import { currentProject } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'

export function importCases(location: string, more: readonly string[]): ExitCode {
  if (!location || more.length)
    throw new ReplayerError('--cases takes one path, and no transcripts. Name a folder that holds all the cases.')
  const project = currentProject()
  const redact = redactorOf(project)
  const { cases, faults, passedOver } = findCases(path.resolve(location), redact)
  for (const warning of passedOver) tell(`warning: ${warning}`)
  const write = caseWriter(project, redact)
  let [imported, drafts, left] = [0, 0, 0]
  for (const found of cases) {
    try {
      const result = write(found)
      if ('existing' in result) {
        left++
        const other = result.isOther ? " Its prompt is not this one's: if it is another case, rename it." : ''
        say(`${found.id}: ${result.existing} exists, and is left as it is.${other}`)
        continue
      }
      imported++
      if (result.drafts) drafts++
      const todo = result.drafts ? ` (${result.drafts} TODO)` : ''
      const inputs = result.inputs ? `, ${plural(result.inputs, 'input')}` : ''
      const lost = result.lost.length ? '. Not carried over:' : ''
      say(`${found.id}: ${found.format}, ${plural(result.items, 'item')}${todo}${inputs}${lost}`)
      for (const line of result.lost) say(`  ${line}`)
    } catch (error) {
      faults.push(`${found.id}: ${messageOf(error)}`)
    }
  }
  for (const fault of faults) tell(redact(`replayer: ${fault}`))
  const counts = [
    `Imported ${plural(imported, 'case')}`,
    drafts && `${drafts} with TODO items, which are red until you finish them`,
    left && `${left} existed`,
    faults.length && `${faults.length} could not be imported`,
  ]
  say(`${counts.filter(Boolean).join('; ')}.`)
  if (imported) say('Read each expected.md, then: npx replayer record --stale')
  return faults.length ? 2 : 0
}
