import { caseOf, chooseCases } from '../config/cases.ts'
import { redactorOf } from '../config/credentials.ts'
import { addOverride } from '../judge/override-file.ts'
import { upTo } from '../judge/verdict-file.ts'
import { transcriptDigest } from '../recording/trial-file.ts'
import { readRubric } from '../rubric/rubric.ts'
import { readStored } from '../run/replay.ts'
import { ReplayerError } from '../system/errors.ts'
import { plural } from '../system/text/shorten.ts'
import { currentProject } from './context.ts'
import { type ExitCode, say } from './output.ts'

interface Options {
  met?: boolean
  unmet?: boolean
  reason: string
  trial?: number
  firstRound?: boolean
}

export function run(place: string, options: Options): ExitCode {
  const usage = (message: string): ReplayerError => new ReplayerError(message)
  const [, name, line] = /^(.+):(\d+)$/.exec(place) ?? []
  if (!name) throw usage('Name the item by its case and line, such as O11Y-123:14.')
  if (options.met === options.unmet) throw usage('Give either --met or --unmet.')
  if (!options.reason.trim()) throw usage('Give a --reason that a reviewer can check.')
  const project = currentProject()
  const testCase = caseOf(project, chooseCases(project.root, [name])[0] ?? name)
  const item = readRubric(testCase).items.find((candidate) => candidate.line === Number(line))
  const at = `cases/${testCase.id}/expected.md:${line}`
  if (!item) throw usage(`There is no checkbox at ${at}.`)
  if (item.problem) throw usage(`${at}: ${item.problem}`)
  if (item.checks.length) throw usage(`${at} has exact checks, which no judge decides. Edit the check instead.`)
  const { trials } = readStored(testCase)
  const trial = trials[(options.trial ?? Number(trials.length === 1)) - 1]
  if (!trial) throw usage(`${testCase.id} has ${plural(trials.length, 'trial')}. Choose one with --trial.`)
  const { transcript } = trial
  addOverride(testCase, {
    item: item.text,
    transcript: transcriptDigest(options.firstRound ? upTo(transcript, 1) : transcript),
    result: options.met ? 'met' : 'unmet',
    reason: redactorOf(project)(options.reason.trim()),
  })
  say(
    `${at} is ${options.met ? 'met' : 'unmet'} for this transcript only. Commit fixtures/${testCase.id}/overrides.json for review.`,
  )
  return 0
}
