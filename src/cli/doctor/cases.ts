import path from 'node:path'
import { caseIds } from '../../config/cases.ts'
import { redactorOf } from '../../config/credentials.ts'
import type { CaseRun } from '../../grade/grade-case.ts'
import { transcriptDigest } from '../../recording/trial-file.ts'
import { describeChanges } from '../../report/terminal.ts'
import { runCase } from '../../run/run-case.ts'
import type { Session } from '../../run/session.ts'
import { namesIn } from '../../system/files/walk.ts'
import type { Redact } from '../../system/text/redact.ts'
import { plural } from '../../system/text/shorten.ts'
import { redactTranscript } from '../../transcript/redact-transcript.ts'
import { type Observation, ok, problem, warning } from './examination.ts'
import { rubricFlaws } from './rubric-flaws.ts'

function* checkCase({ result, trials, rubric, testCase }: CaseRun, redact: Redact): Iterable<Observation> {
  const at = (line: number): string => `cases/${result.id}/expected.md:${line}`
  const said = new Set([result.fault])
  if (result.fault) yield problem(`${result.id}: ${result.fault}`)
  if (result.changes.length)
    yield problem(`${result.id} is stale: ${[...describeChanges(result), result.advice].join('\n')}`)
  for (const { item, outcome, shown } of result.items) {
    if (outcome === 'error' && (item.problem || !said.has(shown.reason)))
      yield problem(`${at(item.line)}: ${shown.reason}`)
    said.add(shown.reason)
  }
  for (const { line, message } of [...result.warnings, ...rubricFlaws(rubric, testCase)])
    yield warning(`${at(line)}: ${message}`)
  const leaks = trials.some(
    ({ transcript }) => transcriptDigest(redactTranscript(transcript, redact)) !== transcriptDigest(transcript),
  )
  if (leaks) yield problem(`fixtures/${result.id}/ holds text that would now be redacted. ${result.advice}`)
}

export async function* checkCases(session: Session): AsyncIterable<Observation> {
  const { root, entries } = session.project
  const ids = caseIds(root)
  const redact = redactorOf(session.project)
  if (!ids.length) yield problem('There is no case. Start one: npx replayer import FILE --case ID')
  let sound = 0
  for (const id of ids) {
    const observations = [...checkCase(await runCase(session, id), redact)]
    if (observations.every(({ level }) => level !== 'problem')) sound++
    yield* observations
  }
  if (sound) yield ok(`${plural(sound, 'case')} with a valid rubric and a fresh recording.`)
  const known = new Set(ids)
  const elsewhere = {
    'cases/cases.yaml lists': [...entries.keys()],
    'fixtures/ has': namesIn(path.join(root, 'fixtures')).filter((name) =>
      namesIn(path.join(root, 'fixtures', name)).some((file) => /^(trial-\d+|incident)\.json$/.test(file)),
    ),
  }
  for (const [place, names] of Object.entries(elsewhere)) {
    for (const id of names.filter((name) => !known.has(name))) {
      yield warning(`${place} ${id}, but there is no cases/${id}/expected.md, so it never runs.`)
    }
  }
}
