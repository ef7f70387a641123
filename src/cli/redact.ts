import path from 'node:path'
import { type Case, caseIds, caseOf, chooseCases } from '../config/cases.ts'
import { planRedaction, type Redaction } from '../run/redact-fixtures.ts'
import { runCase } from '../run/run-case.ts'
import type { Session } from '../run/session.ts'
import { redactSnapshot } from '../snapshot/redact-snapshot.ts'
import { messageOf } from '../system/errors.ts'
import { rewriteFile } from '../system/files/edit.ts'
import { readText } from '../system/files/read.ts'
import { isFolder, namesIn, relativeTo } from '../system/files/walk.ts'
import { plural } from '../system/text/shorten.ts'
import { NOTES } from '../triage/postmortem/template.ts'
import { type Entry, editRegistry, planFile, REGISTRY_PATH, readRegistry } from '../triage/registry/entries.ts'
import { followRedaction } from '../triage/registry/redacted.ts'
import { openSession } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'

/** Redacts what triage wrote from the case's transcripts, and returns the files that changed. */
async function redactWriteUps(
  root: string,
  { id, folder, renamedFrom = [] }: Case,
  { scrub, trialIds, transcripts }: Redaction,
): Promise<string[]> {
  const aboveNotes = (text = ''): string | undefined => {
    const at = text.search(NOTES)
    return at < 0 ? undefined : scrub(text.slice(0, at)) + text.slice(at)
  }
  const postmortem = path.join(folder, 'postmortem.md')
  const changed = rewriteFile(postmortem, aboveNotes) ? [postmortem] : []
  const isOfCase = ({ found_in }: Entry): boolean => [id, ...renamedFrom].some((name) => found_in.includes(name))
  const issues = readRegistry(root).filter(isOfCase)
  if (!issues.length) return changed
  for (const plan of issues.flatMap((entry) => planFile(root, entry) ?? [])) {
    if (rewriteFile(plan, (text) => text && scrub(text))) changed.push(plan)
  }
  const registry = path.join(root, REGISTRY_PATH)
  const before = readText(registry)
  const keepMatching = followRedaction(transcripts)
  await editRegistry(root, (entries) => {
    for (const entry of entries.filter(isOfCase)) {
      keepMatching(entry)
      entry.title = scrub(entry.title)
      if (entry.description) entry.description = scrub(entry.description)
      // Under a new ID, the same trial would reopen a fixed issue.
      entry.seen_in = [...new Set([...entry.seen_in, ...entry.seen_in.map((old) => trialIds.get(old) ?? old)])]
    }
  })
  return readText(registry) === before ? changed : [...changed, registry]
}

/** Returns how many files changed. */
async function redactCase(session: Session, testCase: Case): Promise<number> {
  const { root } = session.project
  const { id, folder, fixtures } = testCase
  const redaction = planRedaction(testCase, session.redact)
  const before = redaction.names.length ? (await runCase(session, id)).items : []
  // These go first: once the fixtures are redacted, nothing says any more what was removed.
  const writeUps = await redactWriteUps(root, testCase, redaction)
  redaction.write()
  const inSnapshot = await redactSnapshot({ project: session.project, testCase, redact: session.redact })
  const changed = [
    ...[...redaction.names, ...(inSnapshot ? ['snapshot'] : [])].map((name) => path.join(fixtures, name)),
    ...writeUps,
  ]
  for (const file of changed) say(`redacted ${relativeTo(root, file)}`)
  for (const name of ['expected.md', 'prompt.md', 'postmortem.md']) {
    const text = readText(path.join(folder, name)) ?? ''
    if (redaction.scrub(text) !== text)
      tell(`warning: cases/${id}/${name} holds such text too, in a part that a person wrote. Remove it by hand.`)
  }
  const after = before.length ? (await runCase(session, id)).items : []
  after.forEach(({ item, outcome }, index) => {
    const was = before[index]?.outcome
    if (was !== outcome)
      tell(`warning: cases/${id}/expected.md:${item.line} went from ${was} to ${outcome}: it rested on removed text.`)
  })
  return changed.length
}

export async function run(wanted: string[]): Promise<ExitCode> {
  const session = openSession('replay')
  const { project } = session
  const fixtures = path.join(project.root, 'fixtures')
  // The fixtures of a case that was deleted leak as much as any.
  const stored = namesIn(fixtures).filter((name) => isFolder(path.join(fixtures, name)))
  const ids = wanted.length
    ? wanted.flatMap((name) => (stored.includes(name) ? name : chooseCases(project.root, [name])))
    : [...caseIds(project.root), ...stored]
  let [changed, failed] = [0, 0]
  for (const id of new Set(ids)) {
    try {
      changed += await redactCase(session, caseOf(project, id))
    } catch (error) {
      failed++
      tell(`replayer: ${id} was not redacted. ${messageOf(error)}`)
    }
  }
  if (changed)
    say(
      `${plural(changed, 'file')} changed. git's history and .replayer/ keep the old text, so revoke any secret in it.`,
    )
  else if (!failed) say('Nothing stored holds text that would be redacted today.')
  return failed ? 2 : 0
}
