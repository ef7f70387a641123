import type { InvestigateSettings } from '../../config/investigate-settings.ts'
import type { Ran } from '../../sandbox/sandbox.ts'
import type { ProofCheck } from './result.ts'
import type { ChangedFile, Snapshot, Workbench } from './workbench/workbench.ts'

/** Throwaway scripts and screenshots. Nothing in it becomes part of a fix. */
export const SCRATCH = '.repro/'

const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|e2e|fixtures|testdata)\/|[._-](test|spec)s?\.\w+$|(^|\/)test_[^/]+$|Tests?\.\w+$/

/** A command, and the files that it needs, which fails while the bug is there. */
export interface Witness {
  command: string
  files: Snapshot
}

export interface Proof {
  checks: ProofCheck[]
  /** Why it is not a proof, and what the deciding command printed. */
  fault?: { reason: string; output?: string }
  /** The whole change, tests included. */
  change: Snapshot
}

export function isProtected(file: string): boolean {
  return /(^|\/)\.git(\/|$)|^\.github(\/workflows(\/|$)|$)/i.test(file)
}

export function isScratch({ path }: ChangedFile): boolean {
  return path.startsWith(SCRATCH)
}

/** A witness may not touch the product's own files, or it could plant the failure that it shows. */
export function mayWitness(file: ChangedFile): boolean {
  return file.kind !== 'deleted' && !isProtected(file.path) && (isScratch(file) || TEST_FILE.test(file.path))
}

/** A command that could not start, or was stopped, shows nothing about the bug. */
export function showsFailure({ exitCode }: Ran): boolean {
  return exitCode !== null && ![0, 126, 127].includes(exitCode)
}

type Commands = Pick<InvestigateSettings, 'build' | 'test'>

/** Runs a witness on the original code, in a copy that holds nothing else of the model's. */
export async function runBefore(
  bench: Workbench,
  witness: Witness,
  { build }: Commands,
  signal: AbortSignal,
): Promise<Ran> {
  await bench.reset(witness.files)
  // The bug may be that the build fails.
  if (build) await bench.run(build, signal)
  return bench.run(witness.command, signal)
}

/**
 * Proves the change that is in the copy now, whatever the model says of it. Each side starts from a fresh copy, so that
 * nothing outside the patch can make the difference. The copy is left holding the change.
 */
export async function prove(
  bench: Workbench,
  witness: Witness,
  commands: Commands,
  signal: AbortSignal,
): Promise<Proof> {
  const own = new Set(witness.files.files.map(({ path }) => path))
  const fix = await bench.snapshot((file) => !own.has(file.path) && !isScratch(file))
  const checks: ProofCheck[] = []
  const conclude = async (fault?: Proof['fault']): Promise<Proof> => {
    await bench.reset(witness.files, fix)
    return { checks, fault, change: await bench.snapshot((file) => !isScratch(file)) }
  }
  const refused = fix.files.find(({ path }) => isProtected(path))
  if (refused)
    return conclude({ reason: `It changes ${refused.path}, and changes to .git/ and .github/workflows/ are refused.` })
  if (fix.files.every(({ path }) => TEST_FILE.test(path)))
    return conclude({ reason: 'It changes nothing but tests, or nothing at all.' })

  const before = await runBefore(bench, witness, commands, signal)
  checks.push({ name: 'before', command: witness.command, exitCode: before.exitCode, holds: showsFailure(before) })
  if (!showsFailure(before))
    return conclude({ reason: 'Its test does not fail without the change.', output: before.output })

  await bench.reset(witness.files, fix)
  const steps = [
    ['build', commands.build, 'The build fails with it.'],
    ['after', witness.command, 'The bug still shows with it.'],
    ['test', commands.test, "The project's tests fail with it."],
  ] as const
  for (const [name, command, reason] of steps) {
    if (!command) continue
    const { exitCode, output } = await bench.run(command, signal)
    checks.push({
      name,
      command: typeof command === 'string' ? command : command.join(' '),
      exitCode,
      holds: exitCode === 0,
    })
    if (exitCode !== 0) return conclude({ reason, output })
  }
  return conclude()
}
