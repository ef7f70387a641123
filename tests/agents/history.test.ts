import { generateKeyPairSync } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { historyTools } from '../../src/agents/investigate/history-tools.ts'
import { redactorOf } from '../../src/config/credentials.ts'
import { openProject } from '../../src/run/open-project.ts'
import { benchOn, folderWith, gitIn } from '../support/sandbox.ts'

const SECRET = 'a-known-credential-value'
const KEY = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs8', format: 'pem' })
const KEY_LINES = KEY.split('\n')
const numbers = (tenth) => Array.from({ length: 20 }, (_, i) => (i === 9 ? tenth : `line ${i + 1}\n`)).join('')

/** A repository whose code is in `prefix`, and whose checkout has gone on since the commit under investigation. */
function repository(prefix = '') {
  const top = folderWith()
  gitIn(top, 'init', '-b', 'main')
  const commit = (message, files) => {
    for (const [name, text] of Object.entries(files)) {
      const file = path.join(top, prefix, name)
      fs.mkdirSync(path.dirname(file), { recursive: true })
      if (text === null) fs.rmSync(file)
      else fs.writeFileSync(file, text)
    }
    gitIn(top, 'add', '--force', '--all')
    gitIn(top, 'commit', '-m', message)
    return gitIn(top, 'rev-parse', 'HEAD').trim()
  }
  const first = commit('Start', { 'código.txt': numbers('old\n'), '.env': 'A=unseen\n', 'signer.txt': KEY })
  const hidden = commit('Add the unseen case', { 'cases/gone/expected.md': 'unseen\n' })
  const tip = commit(`Change it\n\nWith ${SECRET}`, {
    'código.txt': numbers(`new ${SECRET}\n`),
    'signer.txt': KEY.replace(KEY_LINES[12], KEY_LINES[11]),
    '.env': 'A=unseen too\n',
    'cases/gone/expected.md': null,
    'moved.md': 'unseen\n',
    ...(prefix && { '../beside.txt': 'unseen beside\n' }),
  })
  const later = commit('The unseen fix', { 'código.txt': 'unseen\n' })
  return { top, folder: path.join(top, prefix), first, hidden, tip, later }
}

async function toolsOn(folder, commit) {
  const { history } = await benchOn({ folder, commit }, { hidden: ['cases'], unsafe: true })
  const tools = historyTools(history, redactorOf(openProject(folderWith(), {}), [SECRET]))
  return (name, input = {}) => tools.find((tool) => tool.name === name).run(input, new AbortController().signal)
}

test.each(['', 'app/'])(
  'log, show and blame of code in "%s" are redacted, and keep hidden files back',
  async (prefix) => {
    const { folder, first, tip } = repository(prefix)
    const call = await toolsOn(folder, tip)
    expect((await call('git_log')).replace(/^\w+ [\d-]+ /gm, '')).toBe('Test: Change it\nTest: Start')
    expect(await call('git_log', { path: 'código.txt', search: 'START' })).toMatch(/^\w+ \S+ Test: Start$/)
    expect(await call('git_log', { search: SECRET.slice(0, 12) })).toBe('No commits.')
    const shown = await call('git_show')
    expect(shown).toContain(
      '@@ -7 +7 @@\n line 7\n line 8\n line 9\n-old\n+new [REDACTED]\n line 11\n line 12\n line 13\ndiff',
    )
    expect(await call('git_show', { path: 'signer.txt' })).not.toContain('código')
    expect(await call('git_blame', { path: 'código.txt', offset: 9, limit: 2 })).toBe(
      `${first.slice(0, 12)} 9: line 9\n${tip.slice(0, 12)} 10: new [REDACTED]\n(The file has 20 lines.)`,
    )
    const all = [
      shown,
      await call('git_show', { commit: 'HEAD~2' }),
      await call('git_blame', { path: 'signer.txt', offset: 12 }),
    ]
    for (const text of ['unseen', SECRET, KEY_LINES[11], KEY_LINES[12]]) expect(all.join()).not.toContain(text)
  },
)

test('later commits, hidden paths and options are refused', async () => {
  const { folder, hidden, tip, later } = repository('app/')
  const call = await toolsOn(folder, tip)
  for (const tool of ['git_log', 'git_show', 'git_blame']) {
    for (const commit of [later, 'main', '--all', 'HEAD:app/.env'])
      await expect(call(tool, { commit, path: 'código.txt' })).rejects.toThrow('not in the history')
    for (const path of ['.env', './cases/gone/expected.md', '../beside.txt', '/app/.env'])
      await expect(call(tool, { path })).rejects.toThrow('is hidden')
  }
  await expect(call('git_show', { commit: hidden })).rejects.toThrow('nothing there that you may see')
})

test('a shallow checkout works, and says that it is one', async () => {
  const clone = folderWith()
  gitIn(clone, 'clone', '--depth=1', `file://${repository().top}`, '.')
  const call = await toolsOn(clone, 'HEAD')
  for (const tool of ['git_log', 'git_show', 'git_blame'])
    expect(await call(tool, { path: 'código.txt' })).toMatch(/unseen.*is shallow/s)
})
