import fs from 'node:fs'
import { expect, test } from 'vitest'
import { withCheck } from '../../src/rubric/add-item.ts'
import { PATIENT } from '../support/autopilot-server.ts'
import { browserTest, openPage } from '../support/browser.ts'
import { scriptedModel, verdicts } from '../support/model.ts'
import { project, round, rubric, transcript } from '../support/project.ts'
import { ANSWER, button, texts } from './pages.ts'

const ITEMS = [
  'Concludes that the database ran out of disk',
  'Recommends an alert on the volume',
  'Explains why it began at night',
]
const CHOSEN = '.items > [aria-current=true] > a .title'

async function reviewing() {
  const judge = await scriptedModel(() =>
    verdicts(['met', 'ran out of disk'], ['met', 'The volume is at 100%'], ['undecided']),
  )
  const p = project({
    'replayer.yaml': { judge: { type: 'model', ...judge.settings } },
    'cases/A/expected.md': rubric(...ITEMS),
  })
  await p.import({ 'A.json': transcript(round(ANSWER, [['Bash', { command: 'kubectl get pods -n shop | head' }]])) })
  await p.replay({ REPLAYER_MODE: 'grade' })
  const run = p.start('replayer', ['review'])
  await expect.poll(() => run.output, PATIENT).toMatch(/http:\S+\n/)
  const link = /http:\S+/.exec(run.stdout)[0]
  const decisions = () =>
    JSON.parse(p.read('fixtures/A/overrides.json')).overrides.map(({ item, result, reason }) => [
      ITEMS.indexOf(item),
      result,
      reason,
    ])
  return { p, link, decisions, ...(await openPage(link)) }
}

async function decide(page, key, reason) {
  await page.locator('.decide').waitFor()
  await page.keyboard.press(key)
  await page.keyboard.type(reason)
  await page.keyboard.press('Enter')
}

browserTest('a person settles verdicts by keyboard, undecided first, and calibrate takes them as labels', async () => {
  const { p, page, link, decisions, errors } = await reviewing()
  expect((await fetch(new URL('/api/report', link))).status).toBe(401)
  expect(await (await fetch(link)).text()).not.toContain('orders database')
  for (const [index, key, reason] of [
    [2, 'n', 'It never says when.'],
    [0, 'm', ''],
    [1, 'n', 'That is no alert.'],
  ]) {
    await texts(page, CHOSEN).toEqual([expect.stringContaining(ITEMS[index])])
    await decide(page, key, reason)
  }
  await texts(page, '#progress').toEqual(['3 of 3 decided. The judge agreed on 1 of 2, and wrongly passed 1.'])
  expect(decisions()).toEqual([
    [2, 'unmet', 'It never says when.'],
    [0, 'met', 'Agrees with the judge: Because.'],
    [1, 'unmet', 'That is no alert.'],
  ])
  expect((await p.vitest()).outcomes('A')).toEqual(['pass', 'fail', 'fail'])
  const figures = JSON.parse((await p.cli(['calibrate', '--overrides', '--json'])).stdout)
  expect([figures.items, figures.recall.count, figures.falsePass.count, errors]).toEqual([3, 1, 1, []])
})

browserTest('a second tab, an edited item and a new recording lose nothing', async () => {
  const { p, page, link, decisions } = await reviewing()
  const other = (await openPage(link)).page
  await other.locator('.decide').waitFor()
  await decide(page, 'n', 'From the first tab.')
  await texts(page, '#progress').toEqual([expect.stringMatching(/^1 of 3/)])
  await decide(other, 'm', 'From the second.')
  await texts(other, '[role=alert]').toEqual([expect.stringContaining('decided elsewhere')])
  expect([decisions(), await other.getByLabel('Reason').inputValue()]).toEqual([
    [[2, 'unmet', 'From the first tab.']],
    'From the second.',
  ])
  await other.getByLabel('Reason').press('Enter')
  await expect.poll(decisions).toEqual([[2, 'met', 'From the second.']])

  p.write({ 'cases/A/expected.md': rubric(`${ITEMS[0]} and inodes`, ITEMS[1]) })
  await decide(page, 'm', 'It says so.')
  await texts(page, '[role=alert]').toEqual([expect.stringMatching(/edited or removed.*It says so\./)])
  await p.import({ 'A.json': transcript(round('Another answer.')) })
  await decide(page, 'm', 'Fine.')
  await texts(page, '[role=alert]').toEqual([expect.stringContaining('recorded again')])
  expect(decisions()).toHaveLength(1)
})

browserTest('selected words, or a call, become a check only on confirmation', async () => {
  const { p, page } = await reviewing()
  await page.locator('.answer td strong').evaluate((node) => getSelection().selectAllChildren(node))
  await button(page, /Make these words/).click()
  await texts(page, 'dialog output').toEqual(['Met in 1 of 1 trial'])
  const edited = `\ufeff${rubric(...ITEMS)}  more of it\n\n## Notes\n\nMine.`.replaceAll('\n', '\r\n')
  p.write({ 'cases/A/expected.md': edited })
  await button(page, 'Add to expected.md').click()
  await texts(page, '.items .title').toHaveLength(4)
  const added = edited.replace('of it\r\n', 'of it\r\n- [ ] `says: CrashLoopBackOff`\r\n')
  expect(fs.readFileSync(p.at('cases/A/expected.md'))).toEqual(Buffer.from(added))

  await button(page, '1 call').click()
  await page.locator('.call summary').click()
  await button(page, /Make this call/).click()
  await texts(page, '.offers code').toEqual([
    'calls: $ kubectl get pods',
    'calls: Bash',
    'never calls: $ kubectl get pods',
  ])
  await page.getByLabel('The check').fill('sais: x')
  await expect.poll(() => button(page, 'Add to expected.md').isDisabled()).toBe(true)
  await button(page, 'Cancel').click()
  expect(p.read('cases/A/expected.md')).toBe(added)
})

test.for([
  ['no line end at its end', '* [ ] One', '* [ ] One\n* [ ] `says: x`'],
  ['a lazy continuation', '- [ ] One\ngoes on\n\nText', '- [ ] One\ngoes on\n- [ ] `says: x`\n\nText'],
  ['a hint below a blank line', '- [ ] One\n\n  hint: look\n', '- [ ] One\n\n  hint: look\n- [ ] `says: x`\n'],
  ['the check already', '- [ ] Named `says: x`\n', '- [ ] Named `says: x`\n'],
])('a check is added to a rubric with %s', ([, before, after]) => {
  expect(withCheck(before, 'says: x')).toBe(after)
})

browserTest('nothing moves from under a reason that is being typed', async () => {
  const { p, page, decisions } = await reviewing()
  let release
  const held = new Promise((resolve) => {
    release = resolve
  })
  await page.route('**/decisions', (route) => held.then(() => route.continue()), { times: 1 })
  await decide(page, 'n', 'Never.')
  await page.locator('.items > li > a', { hasText: ITEMS[1] }).click()
  await texts(page, CHOSEN).toEqual([expect.stringContaining(ITEMS[1])])
  await page.keyboard.type('nIt ')
  release()
  await texts(page, '#progress').toEqual([expect.stringMatching(/^1 of 3/)])
  await p.import({ 'A.json': transcript(round('Another answer.')) })
  await Promise.all([page.waitForResponse('**/cases/A'), page.evaluate(() => dispatchEvent(new Event('focus')))])
  await page.keyboard.type('misses it')
  await page.keyboard.press('Enter')
  await texts(page, '[role=alert]').toEqual([expect.stringMatching(/recorded again.*It misses it/)])
  expect(decisions()).toEqual([[2, 'unmet', 'Never.']])
})

browserTest('words that a check could not find are not offered as a ban', async () => {
  const { page } = await reviewing()
  await page.locator('.answer ol').evaluate((node) => getSelection().selectAllChildren(node))
  await button(page, /Make these words/).click()
  await texts(page, 'dialog output').toEqual([expect.stringContaining('not written as these words')])
  expect(await page.getByText('never says').count()).toBe(0)
})
