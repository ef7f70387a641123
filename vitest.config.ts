import os from 'node:os'
import { defaultExclude, defineConfig } from 'vitest/config'
import { replayer } from 'vitest-replayer'

export default defineConfig({
  plugins: [replayer()],
  test: {
    include: ['tests/**/*.test.ts'],
    exclude: [...defaultExclude, 'tests/real/**'],
    globalSetup: 'tests/support/global-setup.ts',
    setupFiles: 'tests/support/setup.ts',
    // Commands run in the test's process, and only a fork can change its folder.
    pool: 'forks',
    // Each worker loads the product and its libraries once, so a test must undo what it changes in its process.
    isolate: false,
    unstubEnvs: true,
    restoreMocks: true,
    // Many tests wait for a deadline or a child, which leaves a core to another.
    maxWorkers: Math.ceil(os.availableParallelism() * 1.5),
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
})
