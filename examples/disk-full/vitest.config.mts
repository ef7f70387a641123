import { defineConfig } from 'vitest/config'
import { replayer } from 'vitest-replayer'

export default defineConfig({ plugins: [replayer()] })
