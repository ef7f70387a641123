import fs from 'node:fs'
import path from 'node:path'
import type { Plugin } from 'vitest/config'
import type { TestProject } from 'vitest/node'
import { findRoot } from '../config/project.ts'
import { attach, casesProject } from './cases-project.ts'
import { Host } from './host.ts'
import { admitProject } from './internals.ts'
import { sayLeftOut } from './left-out.ts'

const PLUGIN = 'vitest-replayer'

/** The roots that already have their project. Projects that extend one config each carry a copy of the plugin. */
const served = new WeakMap<object, Set<string>>()

function rootOf(folder: string): string {
  return findRoot(fs.realpathSync(path.resolve(folder)))
}

/** Whether `--project NAME` takes these cases with it. A project that only extends the root's config does not own the root's cases. */
function goesWith(project: TestProject, root: string): boolean {
  const { config, vite } = project.vitest
  if (config.project.some((filter) => /^!.*replayer/i.test(filter))) return false
  const isInherited = vite.config.plugins.some(({ name }) => name === PLUGIN) && rootOf(config.root) === root
  return !isInherited || !vite.config.test?.projects
}

/** Runs every checkbox in cases/ID/expected.md as a test. Settings are in replayer.yaml, beside the vitest config. */
export function replayer(): Plugin {
  return {
    name: PLUGIN,
    config({ root, test }): void {
      // A config that lists projects is not one itself, so vitest never calls its `configureVitest`.
      test?.projects?.push(casesProject(new Host(rootOf(test.root ?? root ?? '.')), 'replayer'))
    },
    async configureVitest({ vitest, project, injectTestProjects }): Promise<void> {
      sayLeftOut(vitest)
      const root = rootOf(project.config.root)
      const listed = vitest.projects.filter(({ name }) => name === 'replayer').map(({ config }) => config.root)
      const roots = served.get(vitest.config) ?? new Set(listed.map((folder) => path.resolve(folder)))
      served.set(vitest.config, roots)
      if (roots.has(root)) return
      const name = roots.size ? `replayer:${path.relative(vitest.config.root, root)}` : 'replayer'
      roots.add(root)
      if (goesWith(project, root)) admitProject(vitest, name)
      const host = new Host(root)
      for (const injected of await injectTestProjects(casesProject(host, name))) attach(host, injected)
    },
  }
}
