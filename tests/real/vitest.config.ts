import { defineConfig } from 'vitest/config'
import shared from '../../vitest.config.ts'

export default defineConfig({
  test: {
    ...shared.test,
    include: ['tests/real/**/*.test.ts'],
    exclude: [],
    setupFiles: ['tests/real/isolation.ts', 'tests/support/setup.ts'],
    testTimeout: 300_000,
  },
})
