import path from 'node:path'
import { caseIds } from '../../config/cases.ts'
import { redactorOf } from '../../config/credentials.ts'
import type { GradedCase } from '../../grade/graded-case.ts'
import { recordAdvice } from '../../recording/recording.ts'
import { transcriptDigest } from '../../recording/trial-file.ts'
import { describeStaleness } from '../../report/terminal.ts'
import { runCase } from '../../run/run-case.ts'
import type { Session } from '../../run/session.ts'
import { namesIn } from '../../system/files/walk.ts'
import { type Observation, ok, problem, warning } from '../../system/observation.ts'
import type { Redact } from '../../system/text/redact.ts'
import { plural } from '../../system/text/shorten.ts'
import { redactTranscript } from '../../transcript/redact-transcript.ts'
import { rubricFlaws } from './rubric-flaws.ts'

function* examineCase(graded: GradedCase, redact: Redact): Iterable<Observation> {
  const { testCase, rubric, trials, items, changes, fault, warnings } = graded
  const { id } = testCase
  const at = (line: number): string => `cases/${id}/expected.md:${line}`
  const said = new Set([fault])
  if (fault) yield problem(`${id}: ${fault}`)
  if (changes.length) yield problem(`${id} is stale: ${describeStaleness(graded).join('\n')}`)
  for (const { item, outcome, shown } of items) {
    if (outcome === 'error' && (item.problem || !said.has(shown.reason)))
      yield problem(`${at(item.line)}: ${shown.reason}`)
    said.add(shown.reason)
  }
  for (const { line, message } of [...warnings, ...rubricFlaws(rubric, testCase)])
    yield warning(`${at(line)}: ${message}`)
  const leaks = trials.some(
    ({ transcript }) => transcriptDigest(redactTranscript(transcript, redact)) !== transcriptDigest(transcript),
  )
  if (leaks) yield problem(`fixtures/${id}/ holds text that would now be redacted. ${recordAdvice(testCase)}`)
}

export async function* examineCases(session: Session): AsyncIterable<Observation> {
  const { root, entries } = session.project
  const ids = caseIds(root)
  const redact = redactorOf(session.project)
  if (!ids.length) yield problem('There is no case. Start one: npx replayer import FILE --case ID')
  let sound = 0
  for (const id of ids) {
    const observations = [...examineCase(await runCase(session, id), redact)]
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
