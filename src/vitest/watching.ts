import path from 'node:path'
import type { Vitest } from 'vitest/node'
import type { Mode } from '../config/mode.ts'
import { isWithin } from '../system/files/walk.ts'
import { casesAffectedBy, watchedPaths } from './affected.ts'
import { moduleIdOf } from './case-module.ts'

/** Reruns a case when its fixtures, prompt, inputs, skills or settings change. vitest itself watches the rubric. */
export function watchDependencies(vitest: Vitest, root: string, mode: Mode | undefined): void {
  // A run that writes fixtures must not start the next one.
  const isOwnWriting = (file: string): boolean => mode !== 'replay' && isWithin(path.join(root, 'fixtures'), file)
  const affected = (file: string): string[] => (isOwnWriting(file) ? [] : casesAffectedBy(root, [path.resolve(file)]))
  const { watcher } = vitest.vite
  watcher.add(watchedPaths(root))
  vitest.config.watchTriggerPatterns = [
    ...(vitest.config.watchTriggerPatterns ?? []),
    {
      pattern: /^(?!.*\/expected\.md$)/,
      testsToRun(file): string[] | undefined {
        const modules = affected(file).map((id) => moduleIdOf(root, id))
        // A trigger takes the place of vitest's own handling, which the project's own tests still need.
        const importers = vitest.projects.some(({ vite }) => vite.moduleGraph.getModulesByFile(file)?.size)
        if (modules.length && importers) return [...modules, ...vitest.state.getFilepaths()]
        return modules.length ? modules : undefined
      },
    },
  ]
  // vitest reruns nothing for a deleted file, but a deleted skill or recording changes the result.
  watcher.on('unlink', (file) => {
    if (path.basename(file) !== 'expected.md' && affected(file).length) watcher.emit('change', file)
  })
}
