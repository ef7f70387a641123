import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { requireSandbox } from '../../src/agents/investigate/workbench/workbench.ts'
import { benchOn, folderWith, gitIn, repositoryWith, sandboxTest } from '../support/sandbox.ts'

const FILES = { 'a.txt': 'one\n', 'lib/b.txt': 'two\n', '.gitignore': 'out/\n*.log\n.repro\n', 'kept.log': 'tracked\n' }
const open = (options = {}, files = FILES) => benchOn({ folder: repositoryWith(files), commit: 'HEAD' }, options)
const changes = async (bench) => (await bench.snapshot()).files.map(({ kind, path }) => `${kind} ${path}`)
const state = (folder) => execFileSync('find', [folder, '-printf', '%p %s %T@\n'], { encoding: 'utf8' })

sandboxTest("the copy is the commit's tree of a subfolder, less credentials and omitted folders", async () => {
  const origin = repositoryWith({
    'top.txt': '',
    'app/a.txt': 'committed',
    'app/.env': 'x',
    'app/cases/c.md': '',
    'app/cases2': '',
  })
  const clone = folderWith()
  gitIn(clone, 'clone', '--depth=1', `file://${origin}`, '.')
  fs.writeFileSync(path.join(clone, 'app/a.txt'), 'edited')
  const before = state(clone)
  const bench = await benchOn({ folder: path.join(clone, 'app'), commit: 'HEAD' }, { omit: ['./cases'] })
  expect((await bench.sh('ls -A; git ls-files; cat a.txt')).output).toBe('a.txt\ncases2\na.txt\ncases2\ncommitted')
  expect(await changes(bench)).toEqual([])
  bench.dispose()
  expect(fs.existsSync(bench.folder)).toBe(false)
  expect(state(clone)).toBe(before)
})

sandboxTest('a snapshot is a patch for the repository, and reset brings it back', async () => {
  const folder = repositoryWith({ ...FILES, '.gitattributes': '*.crlf text eol=lf\n' })
  const bench = await benchOn({ folder, commit: 'HEAD' })
  await bench.sh(
    String.raw`echo 1 > a.txt; rm -r lib; echo file > lib; printf '\0\377' > 'é "x".bin'; printf 'a\r\n' > :c.crlf; chmod +x kept.log; ln -s a.txt link; touch .gitignore empty`,
  )
  const snapshot = await bench.snapshot()
  expect(await changes(bench)).toEqual([
    'added :c.crlf',
    'modified a.txt',
    'added empty',
    'modified kept.log',
    'added lib',
    'deleted lib/b.txt',
    'added link',
    'added é "x".bin',
  ])
  expect((await bench.snapshot(({ kind }) => kind === 'deleted')).files).toHaveLength(1)
  await bench.reset()
  expect(await changes(bench)).toEqual([])
  await bench.reset(snapshot)
  expect(await bench.snapshot()).toEqual(snapshot)
  execFileSync('git', ['apply'], { cwd: folder, input: snapshot.patch, stdio: 'pipe' })
  expect([...fs.readFileSync(path.join(folder, 'é "x".bin'))]).toEqual([0, 255])
})

sandboxTest("only the original's ignore rules count, and .repro/ is always included", async () => {
  const bench = await open()
  await bench.sh(
    'echo new.txt > .gitignore; mkdir out .repro; touch new.txt out/x x.log .repro/r.log .env; git init -q lib; touch lib/c',
  )
  expect(await changes(bench)).toEqual(['modified .gitignore', 'added .repro/r.log', 'added lib/c', 'added new.txt'])
})

sandboxTest('what set-up leaves is restored by reset, and is in no snapshot', async () => {
  const bench = await open({ settings: { setup: ['sh', '-c', 'mkdir out; echo dep > out/dep; echo made > made'] } })
  await bench.sh('cp -p out/dep /tmp/t; echo bad > out/dep; touch -r /tmp/t out/dep; echo x > made; touch out/extra')
  expect(await changes(bench)).toEqual([])
  await bench.reset()
  expect((await bench.sh('cat out/* made')).output).toBe('dep\nmade\n')
})

sandboxTest('a failing set-up is an error with the end of its output', async () => {
  await expect(open({ settings: { setup: ['sh', '-c', 'echo no lockfile >&2; exit 3'] } })).rejects.toThrow(
    /exited with code 3.*\nno lockfile$/,
  )
})

sandboxTest('reset copes with links, FIFOs, locked folders and odd names, and writes through none', async () => {
  const outside = folderWith({ 'b.txt': 'mine' })
  const bench = await open()
  await bench.sh('echo edit > lib/b.txt')
  const edit = await bench.snapshot()
  await bench.sh(String.raw`rm -r lib a.txt; ln -s ${outside} lib; mkfifo a.txt; mkdir -p d/e; touch d/e/f "$(printf 'n\377')"; chmod 0 d/e/f d/e d
    mkdir -p $(yes ${'deep'.repeat(50)}/ | head -25 | tr -d '\n'); chmod 0 .`)
  expect(await changes(bench)).toEqual([
    'deleted a.txt',
    'added d/e/f',
    'added lib',
    'deleted lib/b.txt',
    'added n\ufffd',
  ])
  const link = await bench.snapshot(({ path }) => path.startsWith('lib'))
  await expect(bench.reset(link, edit)).rejects.toThrow('git apply')
  await bench.reset(edit)
  expect((await bench.sh('git status --short; ls')).output).toBe(' M lib/b.txt\na.txt\nkept.log\nlib\n')
  expect(fs.readFileSync(path.join(outside, 'b.txt'), 'utf8')).toBe('mine')
})

for (const [unsafe, run] of [
  [false, sandboxTest],
  [true, test],
]) {
  run(
    `commands are limited in time and output, ${unsafe ? 'without' : 'with'} the sandbox`,
    async () => {
      const env = { ...process.env, TOKEN: 'secret' }
      const bench = await benchOn({ folder: folderWith(FILES) }, { unsafe, env, settings: { commandTimeout: 2 } })
      expect(await bench.sh('echo a$TOKEN; echo b >&2; ls -A ~; cat a.txt; exit 4')).toEqual({
        exitCode: 4,
        output: 'a\nb\none\n',
      })
      expect((await bench.sh(['no-such-program'])).exitCode).toBe(127)
      expect((await bench.sh('echo \0')).exitCode).toBe(126)
      expect((await bench.sh('seq 100000')).output).toMatch(/^1\n.*bytes left out.*100000\n$/s)
      expect(await bench.sh('yes')).toMatchObject({
        exitCode: null,
        output: expect.stringContaining('printed more than'),
      })
      expect(await bench.sh('trap "exit 1" TERM; sleep 60')).toMatchObject({
        exitCode: null,
        output: expect.stringContaining('within 2 s'),
      })
      expect((await bench.run('true', AbortSignal.abort())).exitCode).toBeNull()
    },
    30_000,
  )
}

test('a missing or broken bubblewrap is refused, with the remedies', async () => {
  const PATH = folderWith()
  await expect(requireSandbox({ PATH })).rejects.toThrow(/Install it.*--unsafe-no-sandbox/)
  fs.writeFileSync(path.join(PATH, 'bwrap'), '#!/bin/sh\necho "uid map: denied" >&2; exit 1', { mode: 0o755 })
  await expect(requireSandbox({ PATH })).rejects.toThrow(/uid map: denied.*AppArmor/)
})

sandboxTest('a subfolder keeps the ignore rules of the folders above it', async () => {
  const folder = repositoryWith({ '.gitignore': 'out/\n/top\n', 'apps/.gitignore': '/web/cache', 'apps/web/a.txt': '' })
  const bench = await benchOn({ folder: path.join(folder, 'apps/web'), commit: 'HEAD' })
  await bench.sh('mkdir out; touch out/x cache top')
  expect(await changes(bench)).toEqual(['added top'])
})
