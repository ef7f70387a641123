import fs from 'node:fs'
import { type Case, caseOf, requireCaseId } from '../config/cases.ts'
import { salvageRecording } from '../recording/recording.ts'
import { snapshotPlaces } from '../recording/snapshot-pin.ts'
import type { ClusterWish } from '../snapshot/kubernetes/freeze.ts'
import type { SamplesWish } from '../snapshot/prometheus/freeze.ts'
import { type Changed, changeSnapshot, MEGABYTE } from '../snapshot/store.ts'
import type { FreezeContext } from '../snapshot/visit.ts'
import { ReplayerError } from '../system/errors.ts'
import { shown } from '../system/files/read.ts'
import { statOf } from '../system/files/walk.ts'
import { forShell } from '../system/text/escape.ts'
import { CLIENT_TARGETS } from '../target/clients/clients.ts'
import { readTranscriptFile } from '../transcript/import.ts'
import { openSession } from './context.ts'
import { type ExitCode, say, tell } from './output.ts'

type Options = ClusterWish & Partial<SamplesWish> & { kubernetes?: boolean; from?: string }

const PROGRESS_EVERY_MS = 2000

function checkUsage({ kubernetes, namespace, maxLog, prometheus, match, since, until, from }: Options): void {
  if (!kubernetes && (namespace || maxLog))
    throw new ReplayerError('--namespace and --max-log narrow --kubernetes. Add that.')
  if (!prometheus && (match || since || until))
    throw new ReplayerError(
      '--match, --since and --until narrow --prometheus URL. Add that. Logs are narrowed with --max-log.',
    )
  if (!kubernetes && !prometheus && !from)
    throw new ReplayerError('Say what to freeze: --kubernetes, --prometheus URL or --from TRANSCRIPT.')
}

function progressLines(): FreezeContext['progress'] {
  let due = performance.now() + PROGRESS_EVERY_MS
  return (step, done, of) => {
    if (performance.now() < due) return
    due = performance.now() + PROGRESS_EVERY_MS
    tell(`${done} of ${of} ${step}`)
  }
}

/** What a change to a snapshot did, and what it asks of the user. */
export function describeChange(testCase: Case, { lines, isChanged }: Changed): string {
  const isStale = isChanged && salvageRecording(testCase).length > 0
  const again = `The case's recording is now stale. Record it in the snapshot: npx replayer record ${forShell(testCase.id)}`
  return [...lines, ...(isStale ? [again] : [])].join('\n')
}

/** A client may run only what is listed, so its first recording would be paid for and read nothing. */
function hasNoTools({ settings: { target, tools } }: Case): boolean {
  const isClient = CLIENT_TARGETS.some(({ schema }) => schema.safeParse(target).success)
  return isClient && !tools.commands.length && !Object.keys(tools.mcp).length
}

export async function run(id: string, options: Options): Promise<ExitCode> {
  checkUsage(options)
  const { project, redact, signal } = openSession('live')
  const testCase = caseOf(project, requireCaseId(id))
  const context = { project, testCase, redact, signal, progress: progressLines() }
  const { kubernetes, prometheus, from } = options
  const changed = await changeSnapshot(testCase, async (draft) => {
    const lines: string[] = []
    if (from) {
      const { freezeTranscript } = await import('../snapshot/calls/from-transcript.ts')
      lines.push(...freezeTranscript((await readTranscriptFile(from, redact)).transcript, draft, context))
    }
    // The cluster changes by the second, and the samples will still be there.
    if (kubernetes)
      lines.push(...(await (await import('../snapshot/kubernetes/freeze.ts')).freezeCluster(options, draft, context)))
    if (prometheus) {
      const { freezeSamples } = await import('../snapshot/prometheus/freeze.ts')
      lines.push(...(await freezeSamples({ ...options, prometheus }, draft, context)))
    }
    const size = (draft.size / MEGABYTE).toFixed(1)
    return [
      ...lines,
      `${shown(snapshotPlaces(testCase).folder)} holds ${size} MB. Read it before you commit it: see docs/snapshots.md.`,
    ]
  })
  say(describeChange(testCase, changed))
  if (!statOf(testCase.rubricFile)) {
    fs.mkdirSync(testCase.folder, { recursive: true })
    say(`Look around with: npx replayer thaw ${forShell(id)}`)
    say(`Then write the checklist in ${shown(testCase.rubricFile)}, and the question in prompt.md beside it.`)
  }
  if (hasNoTools(testCase))
    tell(
      `warning: the agent has no tool to read this with. List ${kubernetes ? 'kubectl' : 'curl'} under "tools.commands" in replayer.yaml.`,
    )
  return 0
}
