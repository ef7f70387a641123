import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { passagesOf } from '../../src/report/html/passages.ts'
import { browserTest, openPage } from '../support/browser.ts'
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

async function opened(app, flags = [], options = {}, env = {}) {
  const run = await app.cli(['report', ...flags], env)
  expect(run).toMatchObject({ code: 0, output: `${REPORT}\n` })
  return openPage(pathToFileURL(app.at(REPORT)).href, options)
}

const casesShown = (page) => page.locator('#grid th b').allTextContents()
const focused = (page) => page.locator(':focus')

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

test.for([
  ['overlap', 'one two three', ['one two', 'two three'], ['one ', 'two', ' three']],
  ['were put on one line and cut', 'a stale\n  index here', ['stale index…'], ['stale\n  index']],
  ['lie deep in a clipped answer', `${'x'.repeat(9000)}needle${'y'.repeat(9000)}`, ['needle'], ['needle']],
  ['are not in the text', 'one', ['two', '…'], []],
])('quotes that %s are marked where they stand', ([, text, quotes, marked]) => {
  const passages = passagesOf(
    text,
    quotes.map((quote, item) => ({ item, text: quote, met: true })),
    500,
  )
  expect(passages.filter(({ marks }) => marks).map((passage) => passage.text)).toEqual(marked)
  expect(passages.reduce((sum, one) => sum + (one.omitted ?? one.text.length), 0)).toBe(text.length)
})

browserTest('the page filters, explains a red item and highlights quotes, with no request', async () => {
  const { page, requests, errors } = await opened(project(SUITE))
  expect(await casesShown(page)).toEqual(['B-2', 'A-1', '热点-3'])
  expect(await page.locator('#grid button').allTextContents()).toEqual(['A', '✕', '✓', '✓', '✓'])
  expect(await page.locator('.why').textContent()).toMatch(/wanted +explain\nclosest +call 1.*Unknown column/)
  expect(await page.locator('.call mark.unmet').textContent()).toBe('explain()')
  expect(await page.locator('h4').count()).toBe(2)

  await page.getByRole('button', { name: 'fail 1' }).click()
  expect(await casesShown(page)).toEqual(['B-2'])
  expect(await page.locator('#plot tbody tr').count()).toBe(1)
  await page.getByRole('button', { name: 'pass 3' }).click()
  await page.getByRole('searchbox').fill('写入')
  expect(await casesShown(page)).toEqual(['热点-3'])
  await page.locator('#grid button').click()
  expect(await page.locator('mark.met').textContent()).toBe('根因是写入热点。')
  expect(requests).toHaveLength(1)

  await page.reload()
  expect(await page.locator('#detail h2').textContent()).toContain('热点-3')
  expect(errors).toEqual([])
})

browserTest('the keyboard reaches the filters, the grid, a quote and the way back', async () => {
  const { page } = await opened(project(SUITE))
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  await press('/', 'Tab', 'ArrowDown', 'ArrowRight')
  expect(await focused(page).getAttribute('aria-label')).toBe('A-1, item 2, pass: Reads the plan')
  await press('Enter', 'Tab', 'Tab', 'Enter')
  expect(await focused(page).textContent()).toBe('explain()')
  await press('Escape')
  expect(await focused(page).getAttribute('aria-label')).toContain('A-1, item 2')
  await press('/', 'Shift+Tab', 'Space')
  expect(await casesShown(page)).toEqual(['B-2'])
})

browserTest('rates are set against the base, and what was removed is named', async () => {
  const [right, wrong] = [[round('A stale index.')], [round('The disk.')]]
  const app = project({ ...SUITE, ...recorded('D-4', [CAUSE, 'Old `says: index`'], right, right, right) })
  app.git('init', '-b', 'main')
  app.git('add', '.')
  app.git('commit', '-m', 'Base')
  app.write(recorded('D-4', ['New `says: disk`', CAUSE], right, wrong, wrong))
  app.remove('cases/A-1')
  const { page } = await opened(app, ['--base', 'main'])
  expect(await page.locator('.track').first().getAttribute('aria-label')).toBe(
    'Met unaided in 1/3 (6–79%); the base 3/3 (44–100%)',
  )
  expect(await page.locator('#base-notes li').allTextContents()).toEqual(['A-1: the whole case', 'D-4: Old'])
  await page.getByRole('button', { name: 'below the base 1' }).click()
  await page.locator('#grid button').click()
  expect(await page.locator('.trials [aria-pressed=true]').getAttribute('aria-label')).toBe('Trial 2: not met')
})

browserTest('markup in a transcript stays text, and fits a narrow dark screen', async () => {
  const markup = `</script><!-- <script><img src="x.png" onerror="document.title='ran'"> $& ${'w'.repeat(300)}`
  const rounds = [round(`A stale index. ${markup}`, [[markup, { markup }, 'error', markup]], markup)]
  const app = project(recorded('A-1', [CAUSE, `\`says: ${markup}\``], rounds))
  const { page, requests, errors } = await opened(app, [], {
    viewport: { width: 360, height: 700 },
    colorScheme: 'dark',
  })
  expect(await page.locator('.answer .words').textContent()).toBe(`A stale index. ${markup}`)
  expect(await page.locator('img').count()).toBe(0)
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor)
  expect(await background()).toBe('rgb(20, 23, 28)')
  await page.getByRole('button', { name: 'Dark' }).click()
  expect(await background()).toBe('rgb(255, 255, 255)')
  expect([requests.length, errors]).toEqual([1, []])
})

test('an incident that cannot be read is said so, and is not just left out', async () => {
  const app = project({ ...SUITE, 'fixtures/A-1/incident.json': '{' })
  await app.cli(['report'])
  expect(app.read(REPORT)).toContain('The incident cannot be shown. fixtures/A-1/incident.json:1 is cut short')
})
