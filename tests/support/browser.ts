import { onTestFinished, test } from 'vitest'
import { findProgram } from '../../src/system/process/programs.ts'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']

export const chromiumPath =
  process.env.CHROMIUM_PATH || NAMES.map((name) => findProgram(name, process.env)).find(Boolean)
export const hasChromium = Boolean(chromiumPath)

/** A test that needs Chromium. Without it the test is skipped, and says so, unless REQUIRE_ALL_TESTS=1. */
export function browserTest(name, body, timeout = undefined) {
  if (hasChromium || process.env.REQUIRE_ALL_TESTS === '1') test(name, body, timeout)
  else test.skip(`${name} (skipped: Chromium is not installed)`, body)
}

/**
 * Opens a URL for the length of one test. `options` are those of Playwright's `newPage`.
 * `requests` gathers every URL asked for, and `errors` every script error and policy violation.
 */
export async function openPage(url, options = {}) {
  if (!hasChromium) throw new Error('Chromium is not installed. Put it on PATH, or set CHROMIUM_PATH.')
  const { chromium } = await import('playwright-core')
  const browser = await chromium.launch({
    executablePath: chromiumPath,
    args: ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  })
  onTestFinished(() => browser.close())
  const page = await browser.newPage(options)
  const [requests, errors] = [[], []]
  page.on('request', (request) => requests.push(request.url()))
  page.on('pageerror', (error) => errors.push(error.message))
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()))
  await page.goto(url)
  return { page, requests, errors }
}
