import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { project } from '../support/project.ts'
import { tokensOf } from './pages.ts'

const blocksOf = (page: string) => tokensOf(page).filter((token) => token.type === 'code')

/** A `sh` block is one step that prints nothing. In a `console` block, each `$` line is one, with its output below it. */
const steps = blocksOf('docs/tutorial.md').flatMap(({ lang, text }) => {
  if (lang === 'sh') return [{ command: text, shown: '' }]
  return text.split(/^\$ /m).flatMap((step) => {
    const [command, ...lines] = step.split('\n')
    return command ? [{ command, shown: lines.join('\n').trim() }] : []
  })
})

/** All that is shown must be there as it is, and in that order. An ellipsis stands for lines, or for a part of one. */
function patternOf(shown: string) {
  const literal = shown.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')
  const pattern = literal.replace(/^…\n/gm, '(?:.*\\n)*').replace(/\n…$/, '(?:\\n.*)*').replaceAll('…', '.*')
  return new RegExp(`^${pattern}$`)
}

test("the tutorial's commands print what its page shows, and the README's red result", { timeout: 300_000 }, () => {
  const user = project()
  user.remove('vitest.config.ts')
  user.remove('.gitignore')
  user.write({ 'package.json': {} })
  fs.mkdirSync(user.at('node_modules/.bin'))
  fs.symlinkSync('../vitest-replayer/dist/src/cli/main.js', user.at('node_modules/.bin/replayer'))
  fs.symlinkSync('../vitest/vitest.mjs', user.at('node_modules/.bin/vitest'))
  fs.writeFileSync(`${user.home}/.gitconfig`, '[user]\nname = Test\nemail = test@example.com\n')
  const env = { PATH: process.env.PATH, HOME: user.home, NO_COLOR: '1', npm_config_offline: 'true' }
  let status = 0
  const run = (command: string) => {
    const done = spawnSync('sh', ['-c', `exec 2>&1; (exit ${status}); ${command}`], {
      cwd: user.root,
      env,
      encoding: 'utf8',
    })
    status = done.status
    return done.stdout.trim()
  }

  const red = blocksOf('README.md').find(({ text }) => text.startsWith('FAIL'))
  let replayed = ''
  for (const { command, shown } of steps) {
    if (command.includes('replayer blame')) replayed = run('npx vitest run')
    expect(run(command), command).toMatch(patternOf(shown))
    if (!shown) expect(status, command).toBe(0)
  }
  expect(replayed).toContain(red.text)
})
