import { setTimeout as sleep } from 'node:timers/promises'
import { GitHubError } from './fault.ts'
import type { GitHub } from './github.ts'

const MOST_SENDS = 3

/** GitHub can answer 502, or not at all, to a write that it carried out. So `find` looks before it is sent again. */
export async function createOnce<T>(
  github: GitHub,
  create: () => Promise<T>,
  find: () => Promise<T | undefined>,
): Promise<T> {
  for (let sends = 1; ; sends++) {
    try {
      return await create()
    } catch (error) {
      if (!(error instanceof GitHubError && error.isUncertain) || github.stop?.aborted) throw error
      await sleep(github.pauseMs * 5 * sends, undefined, { signal: github.stop })
      const found = await find()
      if (found) return found
      if (sends === MOST_SENDS) throw error
    }
  }
}
