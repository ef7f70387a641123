// Every use of vitest that its documentation does not promise. Check each against a new major version.
// The worker loads this file too, so it imports only types.
import type { BaseSequencer, TestProject, TestSpecification, Vitest } from 'vitest/node'

/** Version 5 extends the user's config unless told not to, and version 4 has no type for saying so. */
export const STANDS_ALONE: object = { extends: false }

/** Command-line flags are meant for the user's own tests, yet vitest applies them to every project. */
export function restoreConfig(project: TestProject, fixed: object): void {
  Object.assign(project.config, fixed)
}

/** Projects with different numbers of workers cannot share a group, and the others' are known only once resolved. */
export function runLast(project: TestProject): void {
  const lastGroup = Math.max(0, ...project.vitest.projects.map(({ config }) => config.sequence.groupOrder))
  project.config.sequence = { ...project.config.sequence, groupOrder: lastGroup + 1 }
}

/** `--project` also filters the projects that a plugin adds, and vitest has no way to add one that goes with its owner. */
export function admitProject(vitest: Vitest, name: string): void {
  if (!vitest.matchesProjectFilter(name)) Object.assign(vitest.config, { project: [...vitest.config.project, name] })
}

/** The list that a plugin can still add to. Those given in `config()` replace the default one, and `--reporter` drops them. */
export function reportersOf(vitest: Vitest): unknown[] {
  return vitest.config.reporters
}

/** Tells whether `--exclude` leaves a file out. vitest keeps that flag apart, and gives it to no injected project. */
export function excludedByFlag(project: TestProject): (file: string) => boolean {
  const excluded = project.vitest.config.cliExclude
  project.config.exclude = [...project.config.exclude, ...(excluded ?? [])]
  return (file) => excluded !== undefined && !project.matchesTestGlob(file)
}

/** vitest has no hook for choosing files. Its filters are substrings, and its search misses what it cannot load. */
export function replaceFileSearch(project: TestProject, search: (filters: string[]) => string[]): void {
  const glob = project.globTestFiles.bind(project)
  project.globTestFiles = async (filters = []) => {
    // vitest keeps its own list, from which watch mode tells a test file from any other.
    if (project.vitest.config.watch) await glob()
    return { testFiles: search(filters), typecheckTestFiles: [] }
  }
}

/** What `--changed` asks: git, a provider of the user's, or with version 5's `--since-last-run` the files' times. */
export function changeProvider({ config }: Vitest): unknown {
  return config.experimental.vcsProvider ?? 'git'
}

/**
 * `--changed` and `vitest related` follow imports alone, but run any module that is itself in `config.related`.
 * vitest sets that after the plugins have run, so modules are added as it is set.
 */
export function addRelated({ config }: Vitest, modulesFor: (files: readonly string[]) => string[]): void {
  const given = config.related
  // Each project of cases in one run adds its own, so an earlier accessor stays in the chain.
  const earlier = Object.getOwnPropertyDescriptor(config, 'related')
  let related: string[] | undefined
  Object.defineProperty(config, 'related', {
    configurable: true,
    enumerable: true,
    get: () => related,
    set(files: string[] | undefined): void {
      earlier?.set?.(files)
      const others: string[] = earlier?.get?.() ?? files
      related = files && [...new Set([...others, ...modulesFor(files)])]
    },
  })
  config.related = given
}

/**
 * Tells `listener` which of a project's modules a run will really execute, in order.
 * Reporters cannot know: version 4 tells them before it takes this shard's share. The sequencer is told after.
 * One worker runs the cases, so from `many` on they are not ordered by past durations, which would only cost time.
 */
export function onSchedule(
  project: TestProject,
  many: number,
  listener: (scheduled: TestSpecification[]) => void,
): void {
  const { sequence } = project.vitest.config
  const isDefault = sequence.sequencer.name === 'BaseSequencer'
  sequence.sequencer = class extends (sequence.sequencer as typeof BaseSequencer) {
    override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
      const own = files.filter((specification) => specification.project === project)
      const isLeftAsItIs = isDefault && own.length >= many
      const others = isLeftAsItIs ? files.filter((specification) => specification.project !== project) : files
      const sorted = [...(await super.sort(others)), ...(isLeftAsItIs ? own : [])]
      listener(sorted.filter((specification) => specification.project === project))
      return sorted
    }
  }
}

/**
 * Code frames, annotations and the HTML report need a file that Vite has loaded, and a packed case never is.
 * So it gets an empty entry in the module graph, as vitest gives to the files of a merged report.
 */
export function markAsLoaded({ project, moduleId }: TestSpecification): void {
  const { moduleGraph } = project.vite.environments.ssr
  const module = moduleGraph.getModuleById(moduleId) ?? moduleGraph.createFileOnlyEntry(moduleId)
  module.id = moduleId
  module.transformResult ??= { code: ' ', map: null }
  moduleGraph.idToModuleMap.set(moduleId, module)
}

/** vitest takes a test's place from the stack, which for a packed case leads to the runner. */
export function placeTest(task: { type: string; location?: object } | undefined, line: number): void {
  if (task?.type === 'test') task.location = { line, column: 1 }
}

/** A watch trigger takes the place of vitest's own handling, so it must name the project's own tests too. */
export function knownTestFiles(vitest: Vitest): string[] {
  return vitest.state.getFilepaths()
}

/** vitest reruns nothing for a deleted file, so it is told that the file changed. */
export function rerunOnDeletion({ vite: { watcher } }: Vitest, matters: (file: string) => boolean): void {
  watcher.on('unlink', (file) => {
    if (matters(file)) watcher.emit('change', file)
  })
}
