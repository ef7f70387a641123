import fs from 'node:fs'
import path from 'node:path'
import type { Plugin } from 'vitest/config'
import { findRoot } from '../config/project.ts'
import { attach, casesProject } from './cases-project.ts'
import { Host } from './host.ts'

/** The roots that already have their project. Projects that extend one config each carry a copy of the plugin. */
const served = new WeakMap<object, Set<string>>()

function rootOf(folder: string): string {
  return findRoot(fs.realpathSync(path.resolve(folder)))
}

/** Runs every checkbox in cases/ID/expected.md as a test. Settings are in replayer.yaml, beside the vitest config. */
export function replayer(): Plugin {
  return {
    name: 'vitest-replayer',
    config({ root, test }): void {
      // A config that lists projects is not one itself, so vitest never calls its `configureVitest`.
      test?.projects?.push(casesProject(new Host(rootOf(test.root ?? root ?? '.')), 'replayer'))
    },
    async configureVitest({ vitest, project, injectTestProjects }): Promise<void> {
      const root = rootOf(project.config.root)
      const listed = vitest.projects.filter(({ name }) => name === 'replayer').map(({ config }) => config.root)
      const roots = served.get(vitest.config) ?? new Set(listed.map((folder) => path.resolve(folder)))
      served.set(vitest.config, roots)
      if (roots.has(root)) return
      const name = roots.size ? `replayer:${path.relative(vitest.config.root, root)}` : 'replayer'
      roots.add(root)
      const host = new Host(root)
      for (const injected of await injectTestProjects(casesProject(host, name))) attach(host, injected)
    },
  }
}
