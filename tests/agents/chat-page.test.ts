import { expect } from 'vitest'
import { autopilotServer, PATIENT, slowModel, TOKEN } from '../support/autopilot-server.ts'
import { browserTest, openPage } from '../support/browser.ts'
import { toolCalls } from '../support/model.ts'
import { skill } from '../support/project.ts'

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>'
const texts = (page, selector) => expect.poll(() => page.locator(selector).allTextContents(), PATIENT)

async function send(page, message) {
  await page.locator('#send').waitFor()
  await page.keyboard.insertText(message)
  await page.keyboard.press('Enter')
}

browserTest('the printed link opens a chat that shows calls, keeps text as text, and survives a reload', async () => {
  const calls = toolCalls(['load_skill', { name: 'disks' }], ['load_skill', { name: 'none' }])
  const { link, url } = await autopilotServer(
    ({ messages }) => (messages.at(-1).role === 'tool' ? `Full. ${MARKUP}` : { content: 'Looking.', ...calls }),
    { 'skills/disks/SKILL.md': skill('disks', MARKUP) },
    {},
  )
  const { page, requests, errors } = await openPage(link)
  await send(page, `Why? ${MARKUP}`)
  await texts(page, '.answer').toEqual([`Full. ${MARKUP}`])
  expect(page.url()).toMatch(/\/#ws-\w+$/)
  await page.reload()
  await texts(page, '#conversation > p').toEqual([`Why? ${MARKUP}`, 'Looking.', `Full. ${MARKUP}`])
  await texts(page, '.status').toEqual(['completed', 'error'])
  await page.locator('summary').first().press('Enter')
  expect(await page.locator('details[open] pre').last().innerText()).toContain(MARKUP)
  expect(await page.locator('img').count()).toBe(0)

  await page.getByRole('button', { name: 'New chat' }).press('Enter')
  await texts(page, '#conversation > *').toEqual([])
  await page.getByRole('link', { name: /Why\?/ }).press('Enter')
  await texts(page, '.answer').toHaveLength(1)

  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor')
  const light = await background()
  await page.emulateMedia({ colorScheme: 'dark' })
  expect(await background()).not.toBe(light)
  expect(requests.filter((request) => !request.startsWith(url))).toEqual([])
  expect(errors).toEqual([])
})

browserTest('an answer streams, goes on through a reload, and can be stopped', async () => {
  const { link, model } = await autopilotServer(await slowModel(), {}, {})
  const { page } = await openPage(link)
  await send(page, 'Why?')
  await model.say('First line.\n')
  await texts(page, '.partial').toEqual(['First line.\n'])
  await page.reload()
  await texts(page, '.partial').toEqual(['First line.\n'])
  await model.say('Second line.')
  await model.end()
  await texts(page, '.answer').toEqual(['First line.\nSecond line.'])

  await send(page, 'And then?')
  await page.getByRole('button', { name: 'Stop' }).click()
  await texts(page, '.stopped').toHaveLength(1)
  await send(page, 'Once more')
  await page.keyboard.press('Escape')
  await texts(page, '.stopped').toHaveLength(2)
})

browserTest('the page asks for a configured token, and Enter sends only outside a composition', async () => {
  const { link, run } = await autopilotServer(() => 'OK')
  const { page } = await openPage(link)
  await page.getByLabel('Token').fill('wrong')
  await page.keyboard.press('Enter')
  await texts(page, '#refused').toEqual(['The server did not accept the token.'])
  await page.getByLabel('Token').fill(TOKEN)
  await page.keyboard.press('Enter')

  const input = page.getByLabel('Message')
  await input.waitFor()
  const browser = await page.context().newCDPSession(page)
  await browser.send('Input.imeSetComposition', { text: 'cipan', selectionStart: 5, selectionEnd: 5 })
  await browser.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 })
  await browser.send('Input.insertText', { text: '磁盘' })
  await page.keyboard.press('Shift+Enter')
  await send(page, '满了')
  await texts(page, '#conversation > p').toEqual(['磁盘\n满了', 'OK'])

  run.child.kill('SIGKILL')
  await run.done
  await send(page, 'Still there?')
  await texts(page, '#notice').toEqual([expect.stringContaining('cannot be reached')])
  expect(await input.inputValue()).toBe('Still there?')
})
