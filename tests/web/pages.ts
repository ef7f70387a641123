import { pathToFileURL } from 'node:url'
import { expect } from 'vitest'
import { PATIENT } from '../support/autopilot-server.ts'
import { openPage } from '../support/browser.ts'

export const PHONE = { viewport: { width: 390, height: 780 } }

/** Illustrative, in the manner of a hosted model: headings, emphasis, a table, nested lists, a quote and a fence. */
export const ANSWER = `## Root cause

The **orders database** ran out of disk, so \`checkout\` exits as it starts.

| Pod | Restarts | State |
|---|--:|---|
| \`checkout-6f9c7\` | 14 | **CrashLoopBackOff** |
| \`orders-db-0\` | 0 | Running |

### Evidence

1. The previous log ends with:
   > PANIC: could not write to file:
   > No space left on device
2. The volume is at 100%
   - requested: 10Gi
   - used: 10Gi

\`\`\`sh
kubectl -n shop edit pvc data-orders-db-0
\`\`\`

See [the runbook](https://runbooks.example/disk) and ![the graph](https://charts.example/disk.png).`

export const texts = (page, selector) => expect.poll(() => page.locator(selector).allTextContents(), PATIENT)
export const button = (page, name) => page.getByRole('button', { name, exact: typeof name === 'string' })
export const isInView = (page, selector) =>
  expect.poll(() =>
    page
      .locator(selector)
      .first()
      .evaluate((node) => {
        const { top, height } = node.getBoundingClientRect()
        return height > 0 && top >= 0 && top < innerHeight
      }),
  )

/** Writes the report, and opens it. */
export async function openReport(p, { flags = [], hash = '', ...options } = {}) {
  expect(await p.cli(['report', ...flags])).toMatchObject({ code: 0 })
  const url = pathToFileURL(p.at('.replayer/report.html')).href
  return { url, ...(await openPage(url + hash, options)) }
}
