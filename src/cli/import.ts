import path from 'node:path'
import { type Case, caseIds, caseOf, requireCaseId, twinOf } from '../config/cases.ts'
import { redactorOf } from '../config/credentials.ts'
import { Checkout } from '../recording/checkout.ts'
import { importedTrial } from '../recording/imported-trial.ts'
import { readRecording, salvageRecording } from '../recording/recording.ts'
import { type Trial, transcriptDigest } from '../recording/trial-file.ts'
import { draftRubric } from '../rubric/draft.ts'
import { storeWithPrompt } from '../run/prompt.ts'
import { staleness } from '../run/replay.ts'
import { storeTrials } from '../run/store-trials.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { shown } from '../system/files/read.ts'
import { filesBelow, isFolder, namesIn } from '../system/files/walk.ts'
import { createFile } from '../system/files/write.ts'
import { forShell } from '../system/text/escape.ts'
import { plural } from '../system/text/shorten.ts'
import { isSubagentRollout, repeatedStreams } from '../transcript/client-file.ts'
import type { Format } from '../transcript/formats.ts'
import { readTranscriptFile } from '../transcript/import.ts'
import { withServerNames } from '../transcript/reading/opencode-part.ts'
import type { SessionClient } from '../transcript/sessions/clients.ts'
import { breaksOff, callsOf, type Transcript } from '../transcript/transcript.ts'
import { currentProject } from './context.ts'
import { lastSession, type ReadFile } from './import-last.ts'
import { type ExitCode, say, tell } from './output.ts'
import { rescueAdvice } from './rescue-advice.ts'

interface Options {
  case?: string
  cases?: string
  format?: Format
  last?: SessionClient
}

/** Claude Code keeps these in a folder beside a session, and they are read with it. */
const SIDE_FILE = /[/\\](?:subagents|tool-results)[/\\]/

function filesAt(location: string): string[] {
  if (!isFolder(location)) return [location]
  const names = filesBelow(location, (name) => path.basename(name).startsWith('.') || SIDE_FILE.test(name))
  if (!names.length)
    throw new ReplayerError(`${shown(location)} holds no files. Name a transcript, or a folder of them.`)
  return names.map((name) => path.join(location, name))
}

/** A subagent's rollout is a part of another run, and is read with it. Named alone, it is what the user wants. */
function runsAt(paths: readonly string[]): string[] {
  const files = [...new Set(paths.flatMap((given) => filesAt(path.resolve(given))))]
  const parts = new Set(files.filter(isSubagentRollout))
  if (parts.size === files.length) return files
  for (const file of parts) tell(`${shown(file)} is a subagent's rollout, so it is no trial of its own.`)
  return files.filter((file) => !parts.has(file))
}

function byCase(paths: readonly string[], chosen: string | undefined): Map<string, string[]> {
  const cases = new Map<string, string[]>()
  for (const file of runsAt(paths)) {
    const id = chosen ?? path.parse(file).name
    cases.set(id, [...(cases.get(id) ?? []), file])
  }
  for (const [id, files] of cases) {
    const repeats = files.length > 1 ? repeatedStreams(files) : []
    for (const file of repeats)
      tell(`${shown(file)} is the stream of a run that is imported too, so it is no trial of its own.`)
    cases.set(
      id,
      files.filter((file) => !repeats.includes(file)),
    )
  }
  return cases
}

function describe(format: string, transcript: Transcript): string {
  const calls = transcript.showsCalls ? `, ${plural(callsOf(transcript.rounds).length, 'call')}` : ''
  const cut = breaksOff(transcript) ? '; it breaks off before its answer, so its items will be errors' : ''
  return `${format}, ${plural(transcript.rounds.length, 'round')}${calls}${cut}`
}

/** Only a run that the case had already can be stale right after its import. */
function warnIfStillStale(checkout: Checkout, testCase: Case): void {
  const change = staleness(checkout, testCase, readRecording(testCase)).find(({ kind }) => kind !== 'trials')
  if (!change) return
  tell(`warning: ${testCase.id} had this run already, so it keeps its pins and is still stale: ${change.message}.
  Import a new run. If this is one, or you know that it saw today's files, first move the trials and incident.json out of fixtures/${testCase.id}/.`)
}

/** Two runs may give the same short answer, so this is no error. */
function warnOfCopies(files: readonly string[], trials: readonly Trial[]): void {
  const digests = trials.map(({ transcript }) => transcriptDigest(transcript))
  digests.forEach((digest, index) => {
    const first = digests.indexOf(digest)
    if (first < index)
      tell(
        `warning: ${shown(files[index] ?? '')} is the same as ${shown(files[first] ?? '')}. If it is a copy, one run counts as two trials.`,
      )
  })
}

function warnOfLostPins({ id, fixtures }: Case, salvaged: readonly Trial[]): void {
  const lost = namesIn(fixtures).filter(
    (name) => /^trial-\d+\.json$/.test(name) && !salvaged.some(({ stored }) => stored?.name === name),
  )
  if (lost.length)
    tell(
      `warning: ${lost.join(', ')} in fixtures/${id}/ could not be read, so the import is pinned to today's files. If it is an old run, restore the recording from git instead.`,
    )
}

function checkUsage(paths: readonly string[], { last, case: id }: Options): void {
  if (!last && !paths.length)
    throw new ReplayerError('Name a transcript or a folder of them, or use --last CLIENT --case ID.')
  if (last && paths.length) throw new ReplayerError('--last finds the session itself. Give either that or files.')
  if (last && id === undefined) throw new ReplayerError('--last needs --case ID, to name the case.')
}

export async function run(paths: string[], options: Options): Promise<ExitCode> {
  if (options.cases !== undefined) return (await import('./import-cases.ts')).importCases(options.cases, paths)
  checkUsage(paths, options)
  const project = currentProject()
  const redact = redactorOf(project)
  const checkout = new Checkout(project.root)
  // The client that saved the session never saw .env.
  const last = options.last && (await lastSession(options.last, project, process.env, redact))
  const cases = last ? new Map([[options.case ?? '', [last.file]]]) : byCase(paths, options.case)
  const read = async (file: string): Promise<ReadFile> => {
    const one = last ? last.imported : await readTranscriptFile(file, redact, options.format)
    const servers = one.format.startsWith('opencode-') ? Object.keys(project.settings.tools.mcp) : []
    return servers.length ? { ...one, transcript: withServerNames(one.transcript, servers) } : one
  }
  const known = caseIds(project.root)
  let refused = 0
  for (const [id, files] of cases) {
    try {
      const testCase = caseOf(project, requireCaseId(id))
      const twin = twinOf(id, known)
      if (twin) tell(`warning: ${twin}`)
      // One bad file spoils its case: dropping it would drop a trial.
      const imported = await Promise.all(files.map(read))
      for (const { warning } of imported) if (warning) tell(`warning: ${warning}`)
      imported.forEach(({ transcript }, index) => {
        for (const what of transcript.unread ?? [])
          tell(`warning: ${shown(files[index] ?? '')}: not read, and may be a call or a message: ${what}`)
      })
      const earlier = { trials: salvageRecording(testCase), redact }
      const prompted = storeWithPrompt(testCase, imported, earlier, () => {
        const trials = imported.map((one) => importedTrial(testCase, one, checkout, earlier))
        if (trials.length > 1) warnOfCopies(files, trials)
        warnOfLostPins(testCase, earlier.trials)
        storeTrials(checkout, testCase, trials)
      })
      say(`${id}: ${imported.map(({ format, transcript }) => describe(format, transcript)).join('; ')}`)
      if (prompted) say(`  ${prompted}`)
      if (earlier.trials.length) warnIfStillStale(checkout, testCase)
      if (createFile(testCase.rubricFile, draftRubric(id)))
        say(`  Write its checklist in ${shown(testCase.rubricFile)}`)
      if (cases.size > 1) continue
      say(`  Run it: npx vitest run cases/${forShell(id)}`)
      const advice = imported.map((one, at) => rescueAdvice(testCase, one.transcript, files[at] ?? '')).find(Boolean)
      if (advice) say(`  ${advice}`)
    } catch (error) {
      refused++
      tell(redact(`replayer: ${messageOf(error)}`))
    }
  }
  if (refused && cases.size > 1) tell(`${cases.size - refused} of ${cases.size} cases were imported.`)
  return refused ? 2 : 0
}
