import fs from 'node:fs'
import { pathToFileURL } from 'node:url'
import { expect } from 'vitest'
import { browserTest, openPage } from '../support/browser.ts'
import { project, recorded, round } from '../support/project.ts'

const REPORT = '.replayer/report.html'

browserTest('1,000 cases of 60 kB make a page that draws only what is in view', async () => {
  const app = project()
  const calls = Array.from({ length: 20 }, (_, index) => ['query', { index }, 'ok', 'a row of a table\n'.repeat(170)])
  for (let n = 1000; n < 2000; n++)
    app.write(recorded(`C-${n}`, ['Names the cause `says: stale index`'], [round('A stale index.', calls)]))
  expect(await app.start('replayer', ['report']).done).toMatchObject({ code: 0, output: `${REPORT}\n` })
  const { page, errors } = await openPage(pathToFileURL(app.at(REPORT)).href)
  expect(fs.statSync(app.at(REPORT)).size).toBeLessThan(20e6)
  expect(await page.locator('#page *').count()).toBeLessThan(1500)
  await page.getByRole('searchbox').fill('c-1999')
  await page.keyboard.press('Enter')
  await expect.poll(() => page.locator('main h2').textContent()).toContain('C-1999')
  await page.getByRole('searchbox').fill('a row of')
  await expect.poll(() => page.locator('output').textContent()).toContain('1,000 cases')
  expect(await page.locator('.call pre').last().textContent()).toContain('characters left out')
  expect(errors).toEqual([])
})
