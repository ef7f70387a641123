import fs from 'node:fs'
import path from 'node:path'
import { project, REPO, rubric, temporaryFolder } from '../support/project.ts'

export const support = (name) => fs.readFileSync(path.join(REPO, 'tests/support', name), 'utf8')

/** A project whose one tool, `db`, is this shell script. It may write to the file at $COUNT. */
export function incident(script, settings = {}, items = ['`says: burning`']) {
  const bin = temporaryFolder()
  const [db, count] = [path.join(bin, 'db'), path.join(bin, 'count')]
  const install = (body) => fs.writeFileSync(db, `#!/bin/sh\n${body}\n`, { mode: 0o755 })
  install(script)
  const p = project(
    {
      'cases/A/expected.md': rubric(...items),
      'replayer.yaml': { tools: { commands: ['db'] }, followUps: 0, ...settings },
    },
    { PATH: `${bin}:${process.env.PATH}`, COUNT: count },
  )
  const inside = (flags, line, env) => p.start('replayer', ['thaw', 'A', ...flags, '--', 'sh', '-c', line], env).done
  return Object.assign(p, {
    db,
    heal: () => install('echo healed | tee -a "$COUNT"'),
    realCalls: () => (fs.existsSync(count) ? fs.readFileSync(count, 'utf8').trim().split('\n') : []),
    thaw: (line, env) => inside([], line, env),
    capture: (line, env) => inside(['--capture'], line, env),
  })
}
