// The product, run inside the test's own process, which spares each run the second or two that starting one takes.
import { Console } from 'node:console'
import { onTestFinished } from 'vitest'

const EVENTS = ['exit', 'SIGINT', 'SIGTERM', 'SIGHUP']
let isBusy = false
let count = 0

/** In place, because `os.homedir()`, `os.tmpdir()` and child processes read the real environment. */
export function replaceEnv(env) {
  for (const name of Object.keys(process.env)) delete process.env[name]
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value
}

/** Sets an emitter's listeners aside. The function returned puts them back, and gives those added meanwhile. */
function setAside(emitter, event) {
  const listeners = emitter.rawListeners(event)
  return () => {
    const added = emitter.rawListeners(event).filter((listener) => !listeners.includes(listener))
    emitter.removeAllListeners(event)
    for (const listener of listeners) emitter.on(event, listener)
    return added
  }
}

/** Gives `work` the folder, environment, arguments and output of a process of its own, and ends as one would. */
async function asProcess({ cwd, env, args = [] }, work) {
  if (isBusy) throw new Error('A process has one folder and one environment. Use `start` for runs that overlap.')
  const before = { cwd: process.cwd(), env: { ...process.env }, argv: process.argv, console }
  const run = { stdout: '', stderr: '', output: '', code: undefined }
  const [atExit, ...others] = [...EVENTS.map((event) => setAside(process, event)), setAside(process.stdout, 'error')]
  const writes = { stdout: process.stdout.write, stderr: process.stderr.write }
  let hasEnded = false

  function end() {
    if (hasEnded) return
    hasEnded = true
    run.code = process.exitCode ?? 0
    for (const listener of atExit()) listener.call(process, run.code)
    for (const putBack of others) putBack()
    for (const [stream, write] of Object.entries(writes)) process[stream].write = write
    Object.assign(process, { argv: before.argv, exitCode: undefined })
    globalThis.console = before.console
    replaceEnv(before.env)
    process.chdir(before.cwd)
    isBusy = false
  }

  // A run that outlasts its test must not take the next test with it.
  onTestFinished(end)
  process.chdir(cwd)
  isBusy = true
  replaceEnv(env)
  process.argv = [process.execPath, 'replayer', ...args]
  for (const stream of Object.keys(writes)) {
    process[stream].write = (text, ...rest) => {
      run[stream] += text
      run.output += text
      if (typeof rest.at(-1) === 'function') process.nextTick(rest.at(-1))
      return true
    }
  }
  globalThis.console = new Console(process.stdout, process.stderr)
  try {
    await work()
  } finally {
    end()
  }
  return run
}

/** Runs `replayer ARGS`, from the source of its entry point. It resolves to { code, stdout, stderr, output }. */
export async function command(place, args) {
  const { redactOutput } = await import('../../src/cli/output.ts')
  // The last command's secrets must not be hidden for this one.
  redactOutput((text) => text)
  // The entry point runs as it loads, and a new query loads it again.
  const main = `../../src/cli/main.ts?run=${++count}`
  return asProcess({ ...place, args }, () => import(/* @vite-ignore */ main))
}

/**
 * What each case's tests would report to vitest, in the mode that REPLAYER_MODE names. No reporter runs, so no
 * postmortem or issue is written. `messages` holds the failures and notes. This is the tests' one way into the core.
 */
export async function replay(place) {
  const { caseIds } = await import('../../src/config/cases.ts')
  const { modeOf } = await import('../../src/config/project.ts')
  const { openProject } = await import('../../src/run/open-project.ts')
  const { runCase } = await import('../../src/run/run-case.ts')
  const { Session } = await import('../../src/run/session.ts')
  const { testResults } = await import('../../src/vitest/test-results.ts')
  const reports = []
  await asProcess(place, async () => {
    const project = openProject(place.cwd)
    const session = new Session(project, modeOf(project.env))
    for (const id of caseIds(project.root))
      reports.push(...testResults(await runCase(session, id), session.mode === 'live'))
  })
  const tests = reports.map(({ meta, failure }) => ({
    ...meta.replayer,
    status: failure ? 'failed' : 'passed',
    flags: meta.replayerFlags ?? [],
  }))
  const said = reports.flatMap(({ meta, failure }) => [failure ?? [], meta.replayerNotes ?? []].flat())
  return {
    tests,
    messages: said.map(({ message }) => `${message}\n`).join(''),
    outcomes: (id) => tests.filter((test) => test.case === id).map(({ outcome }) => outcome),
  }
}
