import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { expect, inject, test } from 'vitest'
import { findProgram } from '../../src/system/process/programs.ts'
import { CLIENTS, withoutClients } from './global-setup.ts'
import { project, rubric, temporaryFolder } from './project.ts'

test('an agent client is taken off PATH, and the programs beside it stay', () => {
  const bin = temporaryFolder()
  const names = [...CLIENTS, 'other']
  for (const name of names) fs.writeFileSync(path.join(bin, name), '', { mode: 0o755 })
  const found = (PATH) => names.filter((name) => findProgram(name, { PATH }))
  expect([found(bin), found(withoutClients(bin, temporaryFolder()))]).toEqual([names, ['other']])
})

test("a test has that PATH, and a home that is not the developer's", () => {
  const { scratch, PATH } = inject('machine')
  expect([process.env.PATH, path.dirname(os.homedir())]).toEqual([PATH, scratch])
})

test.for([
  [['record'], 0],
  [['check', 'answer.txt'], 1],
  [['record', 'B'], 2],
  [['--version'], 0],
])('%j does the same in this process as in its own, and leaves this one as it was', async ([args, code]) => {
  const files = {
    'answer.txt': 'No idea.',
    'agent.sh': 'echo "$GIVEN $(basename "$HOME")"',
    'replayer.yaml': { target: { type: 'command', command: ['sh', 'agent.sh'] } },
    'cases/A/expected.md': rubric('`says: a home`'),
  }
  const state = () => [
    process.cwd(),
    { ...process.env },
    process.exitCode,
    ...['exit', 'SIGINT'].map((event) => process.listeners(event)),
  ]
  const before = state()
  const here = await project(files).cli(args, { GIVEN: 'a' })
  expect(state()).toEqual(before)
  const apart = await project(files).start('replayer', args, { GIVEN: 'a' }).done
  const seen = (run) => [run.code, run.stdout, run.stderr.replace(/\d+ s\b/g, '')]
  expect(seen(here)).toEqual(seen(apart))
  expect(here.code, here.output).toBe(code)
})
