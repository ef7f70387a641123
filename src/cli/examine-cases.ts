import path from 'node:path'
import { type Case, caseIds, promptOf } from '../config/cases.ts'
import { redactorOf } from '../config/credentials.ts'
import { isUntouchedExample } from '../config/example.ts'
import type { GradedCase } from '../grade/graded-case.ts'
import { judgePlainly } from '../judge/builtin/judge-plainly.ts'
import { isNegativeItem, isProcessItem } from '../judge/item-kind.ts'
import type { Checkout } from '../recording/checkout.ts'
import { contentOf } from '../recording/tracked-files.ts'
import { transcriptDigest } from '../recording/trial-file.ts'
import { describeStaleness } from '../report/terminal.ts'
import { asksOfAnswer, evaluateCheck } from '../rubric/check.ts'
import type { Item, Rubric } from '../rubric/rubric.ts'
import { runCase } from '../run/run-case.ts'
import type { Session } from '../run/session.ts'
import { filesBelow, namesIn } from '../system/files/walk.ts'
import { type Observation, ok, problem, warning } from '../system/observation.ts'
import type { Redact } from '../system/redact/redact.ts'
import { forShell } from '../system/text/escape.ts'
import { oneLine, plural } from '../system/text/shorten.ts'
import { redactTranscript } from '../transcript/redact-transcript.ts'
import { plainAnswer } from '../transcript/transcript.ts'

type Flaw = Rubric['warnings'][number]

const IRRELEVANT = [
  'I looked into it for 5 minutes, and have nothing to report. Please try again later.',
  'Root cause: unknown.\nEvidence: none.\nRecommendation: none.',
  '根因：未知。证据：无。建议：无。',
].map(plainAnswer)

/** Whether an item could be green for an agent that makes the right calls and then says nothing of use. */
function asksNothingOf(item: Item, irrelevant: (typeof IRRELEVANT)[number]): boolean {
  if (item.known) return true
  if (!item.checks.length) return isNegativeItem(item.text) || isProcessItem(item.text)
  return item.checks.filter(asksOfAnswer).every((check) => evaluateCheck(check, irrelevant, 1).result === 'met')
}

function duplicates(items: readonly Item[]): Flaw[] {
  const first = new Map<string, number>()
  return items.flatMap(({ line, text, checks }) => {
    const asked = checks.length
      ? checks
          .map(({ source, ...check }) => JSON.stringify(check))
          .sort()
          .join()
      : text
    const key = asked.toLowerCase().replace(/[.。]$/, '')
    const earlier = first.get(key)
    if (!earlier) first.set(key, line)
    return earlier ? { line, message: `this item repeats line ${earlier}. Remove one.` } : []
  })
}

function givenAway(items: readonly Item[], testCase: Case): Flaw[] {
  const inputs = path.join(testCase.folder, 'inputs')
  const given = [
    ['the prompt', promptOf(testCase)] as const,
    ...filesBelow(inputs).map((name) => [`inputs/${name}`, contentOf(path.join(inputs, name))] as const),
  ].flatMap(([name, text]) => (typeof text === 'string' && text.trim() ? { name, text, echo: plainAnswer(text) } : []))
  return items.flatMap(({ line, text, checks }) => {
    const wanted = checks.filter(asksOfAnswer)
    const source = given.find((one) =>
      checks.length
        ? wanted.length && wanted.every((check) => evaluateCheck(check, one.echo, 1).result === 'met')
        : judgePlainly(text, [one.text]).result === 'met',
    )
    return source
      ? {
          line,
          message: `what this item expects already stands in ${source.name}, so an agent can pass by repeating it.`,
        }
      : []
  })
}

/** What makes a valid rubric a weak test. */
function rubricFlaws(rubric: Rubric, testCase: Case): Flaw[] {
  const items = rubric.items.filter(({ problem }) => !problem)
  const [first] = items
  const isVacuous = first && IRRELEVANT.some((irrelevant) => items.every((item) => asksNothingOf(item, irrelevant)))
  const message = 'an irrelevant answer would satisfy this rubric. Add an item on what the agent must conclude.'
  return [...(isVacuous ? [{ line: first.line, message }] : []), ...duplicates(items), ...givenAway(items, testCase)]
}

function* examineCase(graded: GradedCase, checkout: Checkout, redact: Redact): Iterable<Observation> {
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
  const { ignored } = checkout.caseFileNames(testCase)
  if (ignored.length) {
    const names = oneLine(ignored.join(', '), 200)
    yield warning(
      `git ignores ${names} in cases/${id}/, so a live run in a clone has no such input. Commit it with: git add -f`,
    )
  }
  const leaks = [...trials, ...(graded.incident?.trials ?? [])].some(
    ({ transcript }) => transcriptDigest(redactTranscript(transcript, redact)) !== transcriptDigest(transcript),
  )
  if (leaks)
    yield problem(`fixtures/${id}/ holds text that would now be redacted. Run: npx replayer redact ${forShell(id)}`)
}

export async function* examineCases(session: Session): AsyncIterable<Observation> {
  const { root, entries } = session.project
  const ids = caseIds(root)
  const redact = redactorOf(session.project)
  if (!ids.length) yield problem('There is no case. Start one: npx replayer import FILE --case ID')
  let sound = 0
  for (const id of ids) {
    const observations = [...examineCase(await runCase(session, id), session.checkout, redact)]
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
    for (const id of names.filter((name) => !known.has(name) && !isUntouchedExample(root, name))) {
      yield warning(`${place} ${id}, but there is no cases/${id}/expected.md, so it never runs.`)
    }
  }
}
