import path from 'node:path'
import { VITEST_CONFIG } from '../../config/project.ts'
import { readText } from '../../system/files/read.ts'
import { namesIn } from '../../system/files/walk.ts'

export const NEW_CONFIG = `import { defineConfig } from 'vitest/config'
import { replayer } from 'vitest-replayer'

export default defineConfig({ plugins: [replayer()] })
`

export const PLUGIN_ADVICE = `Add these two lines to it:
  import { replayer } from 'vitest-replayer'
  plugins: [replayer()],`

/** The config that vitest would load: vitest.config wins over vite.config. */
export function vitestConfigIn(root: string): { name: string; hasPlugin: boolean } | undefined {
  const names = namesIn(root).filter((name) => VITEST_CONFIG.test(name))
  const name = names.find((candidate) => candidate.startsWith('vitest.')) ?? names[0]
  return name ? { name, hasPlugin: /\breplayer\(/.test(readText(path.join(root, name)) ?? '') } : undefined
}
