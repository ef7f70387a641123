import type { Environment, EnvironmentReturn } from 'vitest/runtime'
import { HostChannel } from './host-channel.ts'
import { ENVIRONMENT_GLOBAL } from './protocol.ts'

/** Supplies each case's diagnosis. It is set up once a worker and cannot know the file, so cases ask for theirs by ID. */
const environment: Environment = {
  name: 'replayer',
  viteEnvironment: 'ssr',
  setup(global: Record<string, unknown>, options: { channel?: string }): EnvironmentReturn {
    const host = new HostChannel(String(options.channel))
    global[ENVIRONMENT_GLOBAL] = host
    return {
      teardown(): void {
        host.close()
        delete global[ENVIRONMENT_GLOBAL]
      },
    }
  },
}

export default environment
