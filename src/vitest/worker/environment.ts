import type { Environment, EnvironmentReturn } from 'vitest/runtime'
import { Diagnoses } from './diagnoses.ts'
import { ENVIRONMENT_GLOBAL } from './protocol.ts'

/** Supplies each case's diagnosis. It is set up once a worker and cannot know the file, so cases ask for theirs by ID. */
const environment: Environment = {
  name: 'replayer',
  viteEnvironment: 'ssr',
  setup(global: Record<string, unknown>, options: { channel?: string }): EnvironmentReturn {
    const diagnoses = new Diagnoses(String(options.channel))
    global[ENVIRONMENT_GLOBAL] = diagnoses
    return {
      teardown(): void {
        diagnoses.close()
        delete global[ENVIRONMENT_GLOBAL]
      },
    }
  },
}

export default environment
