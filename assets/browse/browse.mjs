// The sandbox's `browse` command. It exits 0 if every expectation holds, 1 if one does not, and 126 if it could not tell.
import { spawn } from 'node:child_process'
import net from 'node:net'
import { setTimeout as delay } from 'node:timers/promises'
import { isLoopback, LOOPBACK, readPlan } from './plan.mjs'

const [executablePath, planFile] = process.argv.slice(2)
const MOST_TEXT = 6000
const MOST_NOTES = 30
const LOAD_MS = 30_000
let serverOutput = ''

function section(title, text) {
  if (text.trim()) console.log(`\n--- ${title} ---\n${text.trim().slice(0, MOST_TEXT)}`)
}

function giveUp(error) {
  console.log(`browse could not run: ${error.message}`)
  section('Server output', serverOutput)
  process.exit(126)
}

async function within(seconds, holds) {
  const deadline = Date.now() + seconds * 1000
  while (!(await holds())) {
    if (Date.now() > deadline) return false
    await delay(100)
  }
  return true
}

function isListening(url) {
  const { hostname, port, protocol } = new URL(url)
  return new Promise((resolve) => {
    const socket = net.connect({ host: hostname, port: Number(port) || (protocol === 'https:' ? 443 : 80) })
    socket.on('error', () => resolve(false))
    socket.on('connect', () => {
      socket.destroy()
      resolve(true)
    })
  })
}

async function startServer({ start, url, startSeconds }) {
  if (await isListening(url)) throw new Error(`Something already listens at ${url}. Choose another port.`)
  // It stays in our process group, which the workbench ends with the command.
  const server = spawn('sh', ['-c', start], { stdio: ['ignore', 'pipe', 'pipe'] })
  process.on('exit', () => server.kill())
  for (const stream of [server.stdout, server.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      serverOutput = (serverOutput + text).slice(-2000)
    })
  }
  const isUp = await within(startSeconds, () => {
    if (server.exitCode || server.signalCode)
      throw new Error(`The server ended (${server.exitCode ?? server.signalCode}) before it listened.`)
    return isListening(url)
  })
  if (!isUp) throw new Error(`Nothing listened at ${url} within ${startSeconds} s.`)
}

async function openPage(browser, { stepSeconds }, notes) {
  const context = await browser.newContext({ serviceWorkers: 'block', acceptDownloads: false, ignoreHTTPSErrors: true })
  await context.route(
    (url) => !isLoopback(url.href),
    (route) => route.abort('blockedbyclient'),
  )
  const page = await context.newPage()
  const note = (list, text) => list.length < MOST_NOTES && list.push(text.slice(0, 500))
  page.setDefaultTimeout(stepSeconds * 1000)
  page.setDefaultNavigationTimeout(LOAD_MS)
  page.on('pageerror', (error) => note(notes.errors, error.message))
  page.on('console', (message) => message.type() === 'error' && note(notes.errors, message.text()))
  page.on('requestfailed', (request) => note(notes.requests, `${request.url()} ${request.failure()?.errorText}`))
  page.on(
    'response',
    (response) => response.status() >= 400 && note(notes.requests, `${response.url()} ${response.status()}`),
  )
  return page
}

/** Whether the step holds. An action that cannot be done throws, because a wrong selector shows nothing about a bug. */
async function perform(page, step, { url, stepSeconds }) {
  const squeezed = (text) => text.replace(/\s+/g, ' ')
  const shows = async (text) => squeezed(await page.locator(':root').innerText()).includes(squeezed(text))
  if (step.expectText) return within(stepSeconds, () => shows(step.expectText))
  if (step.expectVisible)
    return within(
      stepSeconds,
      async () => (await page.locator(step.expectVisible).filter({ visible: true }).count()) > 0,
    )
  if (step.expectNoText) {
    // A page that is still loading lacks every text.
    await page.waitForLoadState('networkidle', { timeout: stepSeconds * 1000 }).catch(() => {})
    await delay(300)
    return within(stepSeconds, async () => !(await shows(step.expectNoText)))
  }
  if (step.goto) await page.goto(new URL(step.goto, url).href)
  else if (step.click) await page.click(step.click)
  else if (step.fill) await page.fill(step.fill, step.value)
  else if (step.press) await page.keyboard.press(step.press)
  else await page.screenshot({ path: `.repro/${step.screenshot.replace(/\.png$/, '')}.png`, timeout: LOAD_MS })
  return true
}

async function follow(page, plan) {
  let exitCode = 0
  for (const step of [{ goto: plan.url }, ...plan.steps]) {
    try {
      const holds = await perform(page, step, plan)
      console.log(`${holds ? 'ok    ' : 'FAILED'} ${JSON.stringify(step)}`)
      if (!holds) exitCode = 1
    } catch (error) {
      console.log(`COULD NOT DO ${JSON.stringify(step)}: ${error.message.split('\n')[0]}`)
      return exitCode || 126
    }
  }
  return exitCode
}

async function main() {
  const plan = readPlan(planFile)
  const { chromium } = await import('playwright-core')
  await startServer(plan)
  const rules = ['MAP * ~NOTFOUND', ...LOOPBACK.map((host) => `EXCLUDE ${host}`)].join(', ')
  const browser = await chromium.launch({
    executablePath,
    args: [
      `--host-resolver-rules=${rules}`,
      '--no-proxy-server',
      '--webrtc-ip-handling-policy=disable_non_proxied_udp',
    ],
  })
  const notes = { errors: [], requests: [] }
  const page = await openPage(browser, plan, notes)
  const exitCode = await follow(page, plan)
  section(
    `Text of ${page.url()}`,
    await page
      .locator(':root')
      .innerText()
      .catch(() => ''),
  )
  section('Console errors', notes.errors.join('\n'))
  section('Failed requests', notes.requests.join('\n'))
  if (exitCode) section('Server output', serverOutput)
  await browser.close()
  process.exit(exitCode)
}

// Node's own exit code for a crash is 1, which would pass for a failed expectation.
process.on('uncaughtException', giveUp)
main().catch(giveUp)
