import { expect, test } from 'vitest'
import { project, recorded, round } from '../support/project.ts'

const REPORT = '.replayer/report.html'

const CAUSE = 'Names the cause `says: stale index`'
const SUITE = {
  ...recorded('A-1', [CAUSE, 'Reads the plan `calls: explain`'], [round('It is a stale index.', [['explain']])]),
  ...recorded(
    'B-2',
    [CAUSE, 'Reads the plan `calls: explain`'],
    [round('The disk.', [['explain', {}, 'error', 'Unknown column']]), round('A stale index.', [], 'Look again')],
  ),
  ...recorded('热点-3', ['指出写入热点 `says: 写入热点`'], [round('根因是写入热点。')]),
}

test('a project with no case is refused', async () => {
  const app = project()
  expect(await app.cli(['report'])).toMatchObject({ code: 2, stderr: expect.stringContaining('There is no case') })
  expect(app.has(REPORT)).toBe(false)
})

test('a report replaces an earlier report, and nothing else', async () => {
  const app = project({ ...SUITE, 'mine.html': '<!doctype html>\n<p>Mine' })
  for (const out of ['mine.html', 'cases']) {
    expect(await app.cli(['report', '--out', out])).toMatchObject({ code: 2, stderr: expect.stringContaining('--out') })
  }
  expect(app.read('mine.html')).toBe('<!doctype html>\n<p>Mine')
  expect((await app.start('replayer', ['report', '--out', 'out/page.html']).done).code).toBe(0)
  app.write(recorded('D-4', [CAUSE]))
  expect((await app.cli(['report', '--out', 'out/page.html'], { REPLAYER_MODE: 'live' })).code).toBe(0)
  expect(app.read('out/page.html')).toContain('There is no recording in fixtures/D-4/')
})

test('a secret that a recording still holds stays out of the page', async () => {
  const secret = 'correct-horse-battery-staple'
  const calls = [['login', { with: secret }, 'ok', `Welcome ${secret}`]]
  const app = project(recorded('A-1', [CAUSE], [round(`A stale index, ${secret}.`, calls, secret)]))
  await app.cli(['report'], { GITHUB_TOKEN: secret })
  expect(app.read(REPORT)).toContain('Welcome')
  expect(app.read(REPORT)).not.toContain(secret)
})

test('an incident that cannot be read is said so, and is not just left out', async () => {
  const app = project({ ...SUITE, 'fixtures/A-1/incident.json': '{' })
  await app.cli(['report'])
  expect(app.read(REPORT)).toContain('The incident cannot be shown. fixtures/A-1/incident.json:1 is cut short')
})
