// What a project needs for its gate to run in CI: a workflow, and an install that a fresh clone can repeat.
import path from 'node:path'
import { z } from 'zod'
import { readText } from '../system/files/read.ts'
import { isWithin, namesIn, placesAbove, relativeTo, statOf } from '../system/files/walk.ts'
import { git } from '../system/process/git.ts'
import { forShell } from '../system/text/escape.ts'

const PACKAGE = 'vitest-replayer'
const WORKFLOWS = '.github/workflows'
const RUNS_GATE = /^[^#\n]*(?:\breplayer gate\b|\buses:.*\bvitest-replayer\b)/m
const LOCAL_PATH = /^(?:git\+file:(?:\/\/)?|file:|link:|(?=[./]|~\/))(.*)/

const specs = z.object({ [PACKAGE]: z.string().optional() }).optional()
const manifest = z.object({ dependencies: specs, devDependencies: specs })

/** What a clone would hold: the repository, or the project where there is none yet. */
function topOf(root: string): string {
  return placesAbove(root).find((folder) => statOf(path.join(folder, '.git'))) ?? root
}

function usesPnpm(root: string): boolean {
  return [root, topOf(root)].some((folder) => statOf(path.join(folder, 'pnpm-lock.yaml')))
}

/** The file that runs the gate, from the top of the repository. */
export function gateWorkflow(root: string): string | undefined {
  const top = topOf(root)
  const workflows = namesIn(path.join(top, WORKFLOWS)).filter((name) => /\.ya?ml$/.test(name))
  return [...workflows.map((name) => `${WORKFLOWS}/${name}`), '.gitlab-ci.yml'].find((name) =>
    RUNS_GATE.test(readText(path.join(top, name)) ?? ''),
  )
}

/** The command that adds the gate's workflow for this project's package manager, under a name that is free. */
export function workflowCommand(root: string): string {
  const folder = path.join(topOf(root), WORKFLOWS)
  const shipped = path.join(
    root,
    'node_modules',
    PACKAGE,
    'examples/workflows',
    usesPnpm(root) ? 'gate-pnpm.yml' : 'gate.yml',
  )
  const name = namesIn(folder).includes('gate.yml') ? 'replayer-gate.yml' : 'gate.yml'
  const typed = (file: string): string => forShell(relativeTo(process.cwd(), file) || '.')
  return `mkdir -p ${typed(folder)} && cp ${typed(shipped)} ${typed(path.join(folder, name))}`
}

function installedFrom(root: string): string | undefined {
  try {
    const { dependencies, devDependencies } = manifest.parse(
      JSON.parse(readText(path.join(root, 'package.json')) ?? ''),
    )
    return devDependencies?.[PACKAGE] ?? dependencies?.[PACKAGE]
  } catch {
    // A missing or broken package.json is the package manager's to explain.
    return undefined
  }
}

/** A warning, where package.json takes this package from a path that a fresh clone would not have. */
export function unreachableInstall(root: string): string | undefined {
  const source = LOCAL_PATH.exec(installedFrom(root) ?? '')?.[1]
  if (source === undefined) return undefined
  const cause = `package.json installs ${PACKAGE} from ${source}`
  if (!/^[/~]/.test(source) && isWithin(topOf(root), path.resolve(root, source))) {
    if (!git(root, ['check-ignore', '--quiet', '--', source]).ok) return undefined
    return `${cause}, which git ignores, so CI cannot reach it. Commit it: git add -f ${forShell(source)}`
  }
  return `${cause}, a path on this machine that CI cannot reach. Commit its tarball instead:
  In your clone of ${PACKAGE}: npm install && npm pack
  Here, with that file copied into vendor/: ${usesPnpm(root) ? 'pnpm add' : 'npm install'} --save-dev ./vendor/${PACKAGE}-*.tgz`
}
