import { defineConfig } from 'vitest/config'
import { replayer } from 'vitest-replayer'

export default defineConfig({
  plugins: [replayer()],
  test: { include: ['tests/**/*.test.ts'], testTimeout: 120_000, hookTimeout: 120_000, maxWorkers: '100%' },
})
