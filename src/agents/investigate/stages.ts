import path from 'node:path'
import { z } from 'zod'
import type { InvestigateSettings } from '../../config/investigate-settings.ts'
import { readBytes } from '../../system/files/read.ts'
import { relativeTo, statOf } from '../../system/files/walk.ts'
import type { Redact } from '../../system/redact/redact.ts'
import type { AgentTask } from '../loop/run-agent.ts'
import { defineTool, type Tool } from '../loop/tool.ts'
import { FileAccess } from '../tools/file-access.ts'
import { readTools, textAt } from '../tools/read-tools.ts'
import { writeTools } from '../tools/write-tools.ts'
import { historyTools } from './history-tools.ts'
import {
  isProtected,
  isScratch,
  mayWitness,
  type Proof,
  prove,
  runBefore,
  SCRATCH,
  showsFailure,
  type Witness,
} from './proof.ts'
import { type Diagnosis, diagnoseSchema, type Fix, fixSchema, type Reproduction, reproduceSchema } from './result.ts'
import type { Snapshot, Workbench } from './workbench/workbench.ts'

export type Closing<Result> = NonNullable<AgentTask<Result>['closing']>

/** What the stages leave for one another, and for the orchestrator. */
export interface Evidence {
  witness?: Witness
  screenshots: Map<string, Buffer>
  /** The last attempt at a fix, proved or not. */
  fix?: Fix
  /** Only of a proved fix. */
  change?: Snapshot
}

const MOST_SCREENSHOT_BYTES = 10 * 1024 * 1024
const PNG = Buffer.from([0x89, 0x50, 0x4e, 0x47])

function keepScreenshots(access: FileAccess, names: readonly string[], kept: Evidence['screenshots']): string[] {
  return names.map((name) => {
    const location = access.locate(name)
    const bytes = statOf(location)?.isFile() ? readBytes(location, MOST_SCREENSHOT_BYTES) : undefined
    if (!bytes?.subarray(0, PNG.length).equals(PNG)) throw new Error(`${name} is not a screenshot that exists.`)
    const file = `${path.parse(name).name.replace(/[^\w-]/g, '_')}.png`
    kept.set(file, bytes)
    return file
  })
}

/** "Reproduced" stands only once the pipeline has seen the command fail on the original code. */
export function reproduceClosing(
  bench: Workbench,
  settings: InvestigateSettings,
  evidence: Evidence,
): Closing<Reproduction> {
  const access = new FileAccess([bench.folder])
  const check = async (given: Reproduction, signal: AbortSignal): Promise<Reproduction> => {
    if (given.reproduced && given.skipped) throw new Error('A reproduction cannot be both made and skipped.')
    for (const file of given.staticEvidence) textAt(access.locate(file), file)
    const result = { ...given, screenshots: keepScreenshots(access, given.screenshots, evidence.screenshots) }
    if (!given.reproduced) return { ...result, command: undefined }
    if (!given.command) throw new Error('Give the command that shows the bug.')
    const witness = { command: given.command, files: await bench.snapshot(mayWitness) }
    const ran = await runBefore(bench, witness, settings, signal)
    if (!showsFailure(ran)) {
      const kept = `It was run on the original code, with only your tests and ${SCRATCH} files kept.`
      throw new Error(
        `The command did not show a failure (exit code ${ran.exitCode}). ${kept} Mend it, or report reproduced: false.\n${ran.output}`,
      )
    }
    evidence.witness = witness
    return result
  }
  return { description: 'Reports the reproduction.', schema: reproduceSchema, check }
}

export function diagnoseClosing(bench: Workbench, evidence: Evidence): Closing<Diagnosis> {
  const access = new FileAccess([bench.folder])
  const check = async (given: Diagnosis): Promise<Diagnosis> => {
    // The cause must be in the original, not in something that the model made.
    await bench.reset()
    const location = access.locate(given.rootCause.file)
    const lines = textAt(location, given.rootCause.file).trimEnd().split('\n').length
    if (given.rootCause.line > lines) throw new Error(`${given.rootCause.file} has only ${lines} lines.`)
    const confidence = given.confidence === 'high' && !evidence.witness ? 'medium' : given.confidence
    return { ...given, rootCause: { ...given.rootCause, file: access.nameOf(location) }, confidence }
  }
  return { description: 'Reports the diagnosis.', schema: diagnoseSchema, check }
}

type Claim = z.infer<typeof fixSchema>

/** Where nothing was reproduced, the test that comes with a fix stands in. */
async function witnessOf(bench: Workbench, { newTest }: Claim): Promise<Witness | undefined> {
  const named = new Set(newTest?.files.map((file) => path.posix.normalize(file)))
  const files = await bench.snapshot((file) => named.has(file.path) && mayWitness(file) && !isScratch(file))
  return newTest && files.files.length ? { command: newTest.command, files } : undefined
}

/** A claim that does not hold goes back to the model, with what the deciding command printed. */
export function fixClosing(bench: Workbench, settings: InvestigateSettings, evidence: Evidence): Closing<Claim> {
  const check = async (claim: Claim, signal: AbortSignal): Promise<Claim> => {
    const witness = evidence.witness ?? (await witnessOf(bench, claim))
    const reason = 'There is no reproduction, and it adds no test file that could fail before and pass after.'
    const { checks, fault, change }: Proof = witness
      ? await prove(bench, witness, settings, signal)
      : { checks: [], fault: { reason }, change: await bench.snapshot((file) => !isScratch(file)) }
    const { commitMessage, notes } = claim
    evidence.fix = {
      proved: !fault,
      reason: fault?.reason,
      commitMessage,
      notes,
      filesChanged: change.files.map((file) => file.path),
      checks,
    }
    if (fault) throw new Error(`That is not a fix. ${fault.reason}\n${fault.output ?? ''}`)
    evidence.change = change
    return claim
  }
  return { description: 'Hands in the fix, which is then built and tested.', schema: fixSchema, check }
}

/** Reading the copy and its history, running commands in it and, where `mayWrite`, editing it. */
export function benchTools(bench: Workbench, redact: Redact, mayWrite: boolean): Tool[] {
  const access = new FileAccess([bench.folder])
  const writable = (given: string): string => {
    const location = access.locate(given)
    if (isProtected(relativeTo(access.roots[0] ?? '', location)))
      throw new Error('Changes to .git/ and .github/workflows/ are refused.')
    return location
  }
  const runCommand = defineTool(
    'run_command',
    'Runs a shell command in the repository. There is no network beyond localhost, and no process outlives the command.',
    z.object({ command: z.string().min(1) }),
    async ({ command }, signal) => {
      const { exitCode, output } = await bench.run(command, signal)
      if (exitCode === null) throw new Error(output)
      // A failing command is often the very thing that was wanted, so it is a result and not an error.
      return `Exit code ${exitCode}\n${output}`
    },
  )
  return [
    ...readTools(access, redact),
    ...(bench.history ? historyTools(bench.history, redact) : []),
    runCommand,
    ...(mayWrite ? writeTools(writable, 'in the repository') : []),
  ]
}
