import { exec, spawn } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished } from 'vitest'
import { benchOn, folderWith, gitIn, repositoryWith, sandboxTest } from '../support/sandbox.ts'
import { serve } from '../support/server.ts'

const TOKEN = 'made-up-token-for-this-test'

/** A checkout with a token in the usual places. `outside` is the control: the same command with no sandbox. */
async function scene(settings = {}, variables = {}) {
  const folder = repositoryWith({ 'a.txt': 'one\n', '.env': TOKEN })
  const home = folderWith({ token: TOKEN, 'bin/script': TOKEN, 'tools/version': '1.2' })
  const env = { PATH: `${home}/bin:${process.env.PATH}`, HOME: home, GITHUB_TOKEN: TOKEN, ...variables }
  const bench = await benchOn({ folder, commit: 'HEAD' }, { env, settings })
  const outside = async (command) => (await promisify(exec)(command, { cwd: folder, env })).stdout
  return { folder, home, env, bench, outside }
}

sandboxTest('a command cannot read a token', async () => {
  const { folder, home, env, bench, outside } = await scene()
  const holder = spawn('sleep', ['60'], { env })
  onTestFinished(() => void holder.kill())
  const files = [
    '.env',
    `${folder}/.env`,
    '~/token',
    `${home}/token`,
    `${home}/bin/script`,
    `/proc/${holder.pid}/environ`,
    '/proc/self/environ',
  ]
  for (const command of ['env', 'git show HEAD:.env', ...files.map((file) => `cat ${file}`)]) {
    expect(await outside(command), command).toContain(TOKEN)
    expect((await bench.sh(command)).output, command).not.toContain(TOKEN)
  }
})

sandboxTest('a command cannot write outside the copy', async () => {
  const { folder, home, bench, outside } = await scene({ expose: ['~/tools'] })
  expect((await bench.sh(`cat ${home}/tools/version`)).output).toBe('1.2')
  for (const file of [`${folder}/new`, `${home}/new`, `${home}/tools/new`]) {
    const command = `mkdir -p ${path.dirname(file)} && echo x > ${file}`
    await bench.sh(command)
    expect(fs.existsSync(file), file).toBe(false)
    await outside(command)
    expect(fs.existsSync(file), file).toBe(true)
  }
})

sandboxTest('the home folder cannot be exposed', async () => {
  await expect(scene({ expose: ['~'] })).rejects.toThrow('holds the home folder')
})

sandboxTest('a command can read git, but cannot commit, tag or push', async () => {
  const { bench, outside } = await scene()
  const remote = folderWith()
  gitIn(remote, 'init', '--bare')
  expect((await bench.sh('echo two > a.txt; git log --oneline; git remote; git diff')).output).toMatch(
    /^\w+ The code under investigation\ndiff.*\+two/s,
  )
  const commands = [
    'git -c user.name=T -c user.email=t@localhost commit --allow-empty -m x',
    'git tag v1',
    `git push ${remote} HEAD:refs/heads/x`,
  ]
  for (const command of commands) expect((await bench.sh(command)).exitCode, command).toBeGreaterThan(0)
  expect(gitIn(remote, 'for-each-ref')).toBe('')
  for (const command of commands) await outside(command)
  expect(gitIn(remote, 'for-each-ref')).toContain('refs/heads/x')
})

sandboxTest("a command cannot reach the host's network, though set-up can, without credentials", async () => {
  const server = await serve((_request, response) => response.end())
  const request = (name) => `node -e "require('http').get('${server.url}/${name}', (reply) => reply.resume())"`
  const setup = ['sh', '-c', `env > seen; ${request('set-up')}`]
  const { bench, outside } = await scene({ setup }, { HTTPS_PROXY: server.url.replace('//', `//me:${TOKEN}@`) })
  expect((await bench.sh(request('command'))).output).toContain('ECONNREFUSED')
  expect(server.seen.map(({ path }) => path)).toEqual(['/set-up'])
  await outside(request('command'))
  expect(server.seen).toHaveLength(2)
  const { output } = await bench.sh('cat seen')
  expect(output).toContain(`HTTPS_PROXY=${server.url}`)
  expect(output).not.toContain(TOKEN)
})

sandboxTest('no process outlives its command', async () => {
  const { bench } = await scene()
  await bench.sh(
    'setsid flock a.txt sh -c "touch held; sleep 60" >/dev/null 2>&1 & until [ -e held ]; do sleep 0.01; done',
  )
  expect((await bench.sh('flock --nonblock a.txt true')).exitCode).toBe(0)
})
