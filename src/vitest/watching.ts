import path from 'node:path'
import type { Vitest } from 'vitest/node'
import type { Mode } from '../config/project.ts'
import { isWithin } from '../system/files/walk.ts'
import { casesAffectedBy, watchedPaths } from './affected.ts'
import { moduleIdOf } from './case-modules.ts'
import { knownTestFiles, rerunOnDeletion } from './internals.ts'

/** Reruns a case when its fixtures, prompt, inputs, skills, target or settings change. vitest itself watches the rubric. */
export function watchDependencies(vitest: Vitest, root: string, mode: Mode | undefined): void {
  // A run that writes fixtures must not start the next one.
  const isOwnWriting = (file: string): boolean => mode !== 'replay' && isWithin(path.join(root, 'fixtures'), file)
  const affected = (file: string): string[] =>
    isOwnWriting(file) ? [] : casesAffectedBy(root, [path.resolve(file)], mode !== 'replay')
  vitest.vite.watcher.add(watchedPaths(root))
  vitest.config.watchTriggerPatterns = [
    ...(vitest.config.watchTriggerPatterns ?? []),
    {
      pattern: /^(?!.*\/expected\.md$)/,
      testsToRun(file): string[] | undefined {
        const modules = affected(file).map((id) => moduleIdOf(root, id))
        const importers = vitest.projects.some(({ vite }) => vite.moduleGraph.getModulesByFile(file)?.size)
        if (modules.length && importers) return [...modules, ...knownTestFiles(vitest)]
        return modules.length ? modules : undefined
      },
    },
  ]
  rerunOnDeletion(vitest, (file) => path.basename(file) !== 'expected.md' && affected(file).length > 0)
}
