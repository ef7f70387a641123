import { expect } from 'vitest'
import { browserTest } from '../support/browser.ts'
import { scriptedModel, verdicts } from '../support/model.ts'
import { project, recorded, round, rubric, skill, transcript } from '../support/project.ts'
import { GUIDE, sandboxedBranch } from '../support/sandboxed-branch.ts'
import { ANSWER, button, isInView, openReport, PHONE, texts } from './pages.ts'

const CAUSE = 'Names the cause `says: no space left`'
const CHOSEN = '.items > [aria-current=true] > a .title'
const choose = (page, title) => page.locator('.items > li > a', { hasText: title }).click()

browserTest('an answer is rendered, and nothing in a transcript runs or loads', async () => {
  const markup = `</script><!-- <script><img src="x.png" onerror="document.title='ran'"> [x](javascript:alert(1)) ${'w'.repeat(300)}`
  const rounds = [round(`${ANSWER}\n\n${markup}`, [[markup, { markup }, 'error', markup]], markup)]
  const { page, requests, errors } = await openReport(project(recorded('A', [CAUSE], rounds)), {
    ...PHONE,
    colorScheme: 'dark',
    hash: '#A',
  })
  await texts(page, '.answer h4').toEqual(['Root cause'])
  await texts(page, '.answer td strong').toEqual(['CrashLoopBackOff'])
  await texts(page, '.answer ol ul li').toEqual(['requested: 10Gi', 'used: 10Gi'])
  await texts(page, '.answer blockquote mark.met').toEqual(['No space left'])
  await texts(page, '.answer a').toEqual(['the runbook'])
  expect(await page.locator('.answer').innerText()).toMatch(
    /\(runbooks\.example\) and \[image: the graph, not loaded\][\s\S]*<img src/,
  )
  expect(await page.locator('img').count()).toBe(0)
  expect(await page.evaluate(() => document.querySelector('main').scrollWidth)).toBe(390)
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor)
  expect(await background()).toBe('rgb(20, 23, 28)')
  await button(page, 'Light').click()
  expect([await background(), requests.length, errors]).toEqual(['rgb(255, 255, 255)', 1, []])
})

browserTest(
  'failed calls and misses are counted, filtered and jumped to, and keep their error and their arguments',
  async () => {
    const noise = 'NAME      READY   STATUS\nweb-1     1/1     Running\n'.repeat(2000)
    const calls = [
      ...Array(60).fill(['get', {}, 'ok', 'NAME   AGE\nweb    3d']),
      [
        'deploy',
        { spec: { env: [{ name: 'a  b' }] }, script: 'set -e\n  make' },
        'error',
        `${noise}Error: quota exceeded\n${noise}`,
      ],
      ['logs', {}, 'error', 'pods "x" is not in this snapshot'],
    ]
    const files = recorded('A', [CAUSE], [round(ANSWER, calls, `Why?\n${'a log line\n'.repeat(400)}`)])
    files['fixtures/A/trial-1.json'].source.snapshot = { answered: 61, missed: 1, misses: [] }
    const { page } = await openReport(project(files))
    expect((await page.locator('.message').boundingBox()).height).toBeLessThan(260)
    await button(page, 'Failed: go to the next').click()
    await isInView(page, '.call.failed').toBe(true)
    await texts(page, '.call.failed .why').toEqual(['Error: quota exceeded'])
    await page.locator('.call.failed summary').click()
    await texts(page, '.call.failed pre').toEqual([
      'spec:\n  env:\n    -\n      name: "a  b"\nscript: |\n  set -e\n    make',
      expect.stringMatching(/left out[\s\S]*quota exceeded[\s\S]*left out/),
    ])
    expect(
      await page
        .locator('.call pre')
        .last()
        .evaluate((node) => getComputedStyle(node).whiteSpace),
    ).toBe('pre')
    await button(page, 'Missed 1').click()
    await texts(page, '.round b').toEqual(['logs'])
    await button(page, 'Answers: go to the next').click()
    await isInView(page, '.answer').toBe(true)
  },
)

browserTest('each trial shows its own evidence, at the words that it rests on', async () => {
  const json = '{"guess": {"pod": "db"}, "cause": {"pod": "db"}}'
  const p = project({
    ...recorded('FIELD', ['`field: /cause/pod = db`'], [round(json)]),
    ...recorded('HELPED', [CAUSE], [round('No idea, no space for more.'), round(ANSWER, [], 'Look again')]),
    ...recorded(
      'MIXED',
      [CAUSE, 'Names the node `says: tikv-7`'],
      [round(ANSWER)],
      [round('It is the network.')],
      [round(ANSWER)],
    ),
  })
  const { page, url } = await openReport(p, { hash: '#FIELD' })
  expect(await page.locator('.answer code').innerHTML()).toMatch(/"cause": \{\s+<mark class="met">"pod": "db"<\/mark>/)

  await page.goto(`${url}#HELPED`)
  await button(page, 'Go to quote').click()
  expect(await page.locator('.round').nth(1).locator('mark:focus').textContent()).toBe('No space left')

  await page.goto(`${url}#MIXED:5`)
  await button(page, 'Trial 2: not met').click()
  await texts(page, '.grounds dd').toEqual(['not met', 'no space left', 'It is the network.'])
  expect(await page.locator('mark').count()).toBe(0)
  await choose(page, 'Names the node')
  await texts(page, CHOSEN).toEqual([expect.stringContaining('Names the node')])
  await texts(page, '.trials [aria-pressed=true]').toEqual(['✕Trial 2'])
})

browserTest("a judge's verdicts, once recorded, are replayed into the page with what the agent said", async () => {
  const judge = await scriptedModel(() => verdicts(['met', 'The orders database ran out of disk'], ['unmet']))
  const p = project({
    'replayer.yaml': { judge: { type: 'model', ...judge.settings } },
    'cases/A/expected.md': rubric('Concludes that the database ran out of disk', 'Recommends an alert on the volume'),
  })
  await p.import({ 'A.json': transcript(round(ANSWER)) })
  await p.vitest([], { REPLAYER_MODE: 'grade' })
  const asked = judge.prompts().length
  expect((await p.vitest()).outcomes('A')).toEqual(['pass', 'fail'])
  const { page } = await openReport(p)
  await texts(page, '.grounds dd').toEqual(['not met', expect.stringContaining('ran out of disk'), 'Because.'])
  await choose(page, 'Concludes')
  await texts(page, 'mark.met').toEqual(['The ', 'orders database', ' ran out of disk'])
  expect(judge.prompts()).toHaveLength(asked)
})

browserTest('the page opens on the worst regression, before and after, with the diff and the cost', async () => {
  const p = await sandboxedBranch("id === 'A' || !text.includes('Harm')", {
    [GUIDE]: skill('disk', 'db password: Xk29fjQp81LmZa'),
    'cases/B/expected.md': rubric('Answers `matches: /./`', 'Finds the cause `says: full`'),
    'cases/C/expected.md': rubric('Answers `matches: /./`', 'Old `never says: sorry`'),
  })
  p.edit('Harm. Use Xk29fjQp81LmZa.')
  await p.gate('--live')
  p.write({ 'cases/C/expected.md': rubric('Answers `matches: /(/`') })
  const { page } = await openReport(p, { flags: ['--base', 'main'] })
  await texts(page, 'main h2').toEqual([expect.stringMatching(/^B/)])
  await texts(page, CHOSEN).toEqual(['Finds the cause regression'])
  await texts(page, '.sides .answer').toEqual(['The disk is full.', 'No idea.'])
  await texts(page, '.sides header small').toEqual(
    Array(2).fill(expect.stringContaining('1 call · 1,000 tokens · $0.25')),
  )
  await texts(page, '.parting + .sides b').toEqual(['df', 'ping'])
  await texts(page, '.diff :is(summary, .added, .dropped)').toEqual([
    GUIDE,
    '-db password: [REDACTED]',
    '+Harm. Use [REDACTED].',
  ])
  await button(page, 'below the base 2').click()
  await texts(page, '.cases .name b').toEqual(['B', 'C'])
  await texts(page, '.removed li').toEqual(['C: Old'])
})

browserTest(
  'a link outlasts an edit to the rubric, says when its item is gone, and Back works on a phone',
  async () => {
    const fillers = Array.from({ length: 40 }, (_, at) => `Filler ${at} \`never says: nothing-${at}\``)
    const p = project({
      ...recorded('热点 1', [CAUSE, 'Names the pod `says: orders-db-0`'], [round(ANSWER)]),
      ...recorded('B', [CAUSE], [round('No.')]),
    })
    const { page, url } = await openReport(p, PHONE)
    await page.getByRole('link', { name: /pass: Names the pod/ }).click()
    const link = page.url()
    await page.goBack()
    await isInView(page, '.cases').toBe(true)

    async function follow(items, to = link) {
      p.write({ 'cases/热点 1/expected.md': rubric(...items) })
      await p.cli(['report'])
      await page.goto('about:blank')
      await page.goto(to)
    }
    await follow([...fillers, 'Names the pod `says: orders-db`'])
    await texts(page, CHOSEN).toEqual([expect.stringContaining('Names the pod')])
    await isInView(page, CHOSEN).toBe(true)
    await isInView(page, '.back').toBe(true)
    await follow(['Blames the pod `says: orders-db-0`', CAUSE])
    await texts(page, '[role=status]').toEqual([expect.stringContaining('reworded')])
    await follow([CAUSE])
    await texts(page, '[role=status]').toEqual([expect.stringContaining('no longer in the rubric')])
    await follow([fillers[0], CAUSE], `${url}#${encodeURIComponent('热点 1')}:6`)
    await texts(page, CHOSEN).toEqual([expect.stringContaining('Names the cause')])
    await page.getByRole('link', { name: 'All cases' }).click()
    await isInView(page, '.cases').toBe(true)
  },
)

browserTest('search covers checks and transcripts, and the keyboard reaches items and cases', async () => {
  const p = project({
    ...recorded('A', [CAUSE, 'Reads the plan `calls: explain`'], [round(ANSWER, [['explain']])]),
    ...recorded('B', [CAUSE], [round(ANSWER, [['query', { sql: 'SELECT 1' }, 'ok', 'Region <42> is hot']])]),
  })
  const { page } = await openReport(p)
  await page.keyboard.press('ArrowRight')
  await texts(page, CHOSEN).toEqual([expect.stringContaining('Reads the plan')])
  await page.keyboard.press('/')
  await page.keyboard.type('calls: expl')
  await texts(page, '.cases .name b').toEqual(['A'])
  await page.getByRole('searchbox').fill('region <42')
  await page.keyboard.press('Enter')
  await texts(page, 'mark.found').toEqual(['Region <42'])
  await page.getByRole('searchbox').fill('')
  await page.keyboard.press('Escape')
  await page.keyboard.press('[')
  await texts(page, 'main h2').toEqual([expect.stringMatching(/^A/)])
})
