import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { withLock } from '../../src/system/files/lock.ts'
import { REPO, temporaryFolder } from '../support/project.ts'

/** A process that takes the lock and then blocks, so that it gives no sign of life. */
async function heldLock() {
  const root = temporaryFolder()
  const code = `import { withLock } from '${pathToFileURL(path.join(REPO, 'build/src/system/files/lock.js'))}'
    await withLock('.', 'a', () => { console.log('held'); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) })`
  const child = spawn(process.execPath, ['--input-type=module', '-e', code], { cwd: root })
  onTestFinished(() => void child.kill('SIGKILL'))
  await once(child.stdout, 'data')
  const folder = path.join(root, '.replayer/locks')
  const [name] = fs.readdirSync(folder)
  const take = () => withLock(root, path.join(root, 'a'), () => 'taken')
  return {
    child,
    folder,
    take,
    age: () => fs.utimesSync(path.join(folder, name), Date.now() / 1000 - 60, Date.now() / 1000 - 60),
    /** Rewrites one of the claim's fields: key, pid space, pid, birth. */
    forge: (field, value) =>
      fs.renameSync(path.join(folder, name), path.join(folder, name.split('.').with(field, value).join('.'))),
  }
}

test('a holder that has been busy for a minute keeps its lock, until it is killed', async () => {
  const { child, folder, take, age } = await heldLock()
  age()
  const waiting = take()
  expect(await Promise.race([waiting, sleep(500, 'waiting')])).toBe('waiting')
  child.kill('SIGKILL')
  expect([await waiting, fs.readdirSync(folder)]).toEqual(['taken', []])
})

test.runIf(process.platform === 'linux')(
  "another process with a dead holder's pid does not hold its lock",
  async () => {
    const { forge, take } = await heldLock()
    forge(3, '1')
    expect(await take()).toBe('taken')
  },
)

test('a holder in another container loses its lock once it is silent', async () => {
  const { forge, age, take } = await heldLock()
  age()
  forge(1, 'elsewhere')
  expect(await take()).toBe('taken')
})
