import { expect } from 'vitest'
import { autopilotServer, PATIENT, slowModel, TOKEN } from '../support/autopilot-server.ts'
import { browserTest, openPage } from '../support/browser.ts'
import { toolCalls } from '../support/model.ts'
import { skill } from '../support/project.ts'
import { ANSWER, button, isInView, PHONE, texts } from './pages.ts'

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>'
const ANSWERS = '.answer:not(.partial)'
const field = (page) => page.getByLabel('Message')

async function chatting(script, options = {}, files = {}) {
  const served = await autopilotServer(script, files, {})
  return { ...served, ...(await openPage(served.link, options)) }
}

async function send(page, message) {
  await page.locator('[type=submit]:enabled').waitFor()
  // As a paste does. `fill` types a long text line by line.
  await field(page).evaluate((node, text) => {
    node.focus()
    node.value = text
    node.dispatchEvent(new Event('input'))
  }, message)
  await page.keyboard.press('Enter')
}

browserTest('a chat shows calls and Markdown, survives a reload, and a bad answer becomes a draft case', async () => {
  const calls = toolCalls(['load_skill', { name: 'disks' }], ['load_skill', { name: 'none' }])
  const { p, page, url, requests, errors } = await chatting(
    ({ messages }) => (messages.at(-1).role === 'tool' ? `${ANSWER}\n\n${MARKUP}` : { content: 'Looking.', ...calls }),
    {},
    { 'skills/disks/SKILL.md': skill('disks', MARKUP), 'cases/OPS-7/expected.md': 'Mine' },
  )
  await send(page, `Why did OPS-7 happen? ${MARKUP}`)
  await texts(page, `${ANSWERS} h4`).toEqual(['Root cause'])
  await page.reload()
  await texts(page, '.message, .remark').toEqual([`Why did OPS-7 happen? ${MARKUP}`, 'Looking.'])
  await button(page, 'Failed 1').waitFor()
  expect([await page.locator('img').count(), requests.filter((request) => !request.startsWith(url)), errors]).toEqual([
    0,
    [],
    [],
  ])

  await button(page, /Make it a case/).click()
  await page.getByLabel('What was wrong').fill('It was the network.')
  await button(page, 'Write the postmortem').click()
  await texts(page, 'dialog [role=alert]').toEqual([expect.stringContaining('There is a case OPS-7 already')])
  await page.getByLabel("The new case's name").fill('OPS-8')
  await button(page, 'Write the postmortem').click()
  await texts(page, 'dialog h2').toEqual(['The case is drafted'])
  expect(p.read('cases/OPS-8/postmortem.md')).toContain('It was the network.')
  expect([p.read('cases/OPS-8/expected.md'), p.read('cases/OPS-7/expected.md')]).toEqual([
    expect.stringContaining('TODO'),
    'Mine',
  ])
})

browserTest('a paragraph streams without its reasoning, through a reload, and Stop keeps it', async () => {
  const { page, model } = await chatting(await slowModel())
  await field(page).fill('Why?')
  await button(page, 'Send').dblclick({ delay: 60, force: true })
  await model.say('<think>\nMaybe it is DNS.\n')
  await texts(page, 'nav .working').toHaveLength(1)
  expect(await page.locator('.partial').count()).toBe(0)
  await model.say('</think>\n\nThe **disk** is fu')
  await texts(page, '.partial').toEqual(['The disk is '])
  await page.reload()
  await model.say('ll, so ')
  await texts(page, '.partial').toEqual(['The disk is full, so '])
  await button(page, 'Stop').click()
  await texts(page, '.failure span').toEqual(['The agent was stopped.'])
  await texts(page, '.partial').toEqual(['The disk is full, so '])
})

browserTest('a failed message can be retried, and one that is too long does not end the chat', async () => {
  let isDown = true
  const { page } = await chatting(({ messages }) => {
    if (JSON.stringify(messages).length > 60_000) return { status: 400, error: 'maximum context length exceeded' }
    return isDown ? 401 : `Answer to ${messages.filter(({ role }) => role === 'user').length}.`
  })
  await send(page, 'Why?')
  await button(page, 'Retry').waitFor()
  isDown = false
  await button(page, 'Retry').click()
  await texts(page, '.message, .answer, .failure').toEqual(['Why?', 'Answer to 1.'])
  await send(page, 'a log line\n'.repeat(9000))
  await texts(page, '.failure span').toEqual([expect.stringContaining('did not fit')])
  expect((await page.locator('.message').last().boundingBox()).height).toBeLessThan(260)
  await send(page, 'And now?')
  await texts(page, ANSWERS).toEqual(['Answer to 1.', 'Answer to 2.'])
  for (const _ of [1, 2]) await send(page, 'a log line\n'.repeat(3000))
  await texts(page, ANSWERS).toHaveLength(4)
  await page.getByText('The model was not shown the first').waitFor()
})

browserTest(
  'each chat keeps its draft and its message, and can be renamed, cleared and deleted on a phone',
  async () => {
    const { page } = await chatting(({ messages }) => `Re: ${messages.at(-1).content}`, PHONE)
    const open = async (name) => {
      await button(page, 'Chats').click()
      await (name ? page.getByRole('link', { name }) : button(page, 'New chat')).click()
    }
    await isInView(page, 'nav').toBe(false)
    await send(page, 'First')
    await texts(page, ANSWERS).toEqual(['Re: First'])
    await field(page).fill('Half a thought')

    let release
    const switched = new Promise((resolve) => {
      release = resolve
    })
    await page.route('**/api/workspace', async (route) => {
      if (route.request().method() === 'POST') await switched
      await route.continue()
    })
    await open()
    await send(page, 'Second')
    await open(/First/)
    release()
    await texts(page, 'nav a span').toEqual(['Second', 'First'])
    await page.reload()
    await texts(page, '.message, .answer').toEqual(['First', 'Re: First'])
    expect(await field(page).inputValue()).toBe('Half a thought')
    await open(/Second/)
    await texts(page, '.message, .answer').toEqual(['Second', 'Re: Second'])
    expect(await field(page).inputValue()).toBe('')

    await button(page, 'Rename').click()
    await page.getByLabel('Name', { exact: true }).fill('Disks')
    await page.keyboard.press('Enter')
    await texts(page, 'main h2').toEqual(['Disks'])
    for (const action of ['Clear', 'Delete']) {
      await button(page, action).click()
      await button(page.locator('dialog'), action).click()
      await texts(page, '.message, dialog').toEqual([])
    }
    await texts(page, 'nav a span').toEqual(['First'])
  },
)

browserTest('a second tab keeps up, and a poll that fails changes nothing', async () => {
  const { page, link, model } = await chatting(await slowModel())
  await send(page, 'Why?')
  await model.say('First words. ')
  await texts(page, '.partial').toHaveLength(1)
  const other = (await openPage(link)).page
  await other.getByRole('link', { name: /Why/ }).click()
  await texts(other, '.partial').toEqual(['First words. '])
  let hasFailed = false
  await other.route(
    '**/messages',
    (route) =>
      route.abort().then(() => {
        hasFailed = true
      }),
    { times: 1 },
  )
  await expect.poll(() => hasFailed, PATIENT).toBe(true)
  await model.end()
  await texts(other, ANSWERS).toEqual(['First words.'])
  expect(await other.locator('[role=alert]').count()).toBe(0)

  await other.route('**/api/workspace', () => {})
  await send(page, 'And?')
  await model.say('More ')
  await send(other, 'Mine')
  await texts(other, '[role=alert]').toEqual(['This chat is still answering another message. Yours is kept here.'])
  expect(await field(other).inputValue()).toBe('Mine')
})

browserTest('the page asks for a configured token, and Enter sends only outside a composition', async () => {
  const { link, run } = await autopilotServer(() => 'OK')
  const { page } = await openPage(link)
  await page.getByLabel('Token').fill('wrong')
  await page.keyboard.press('Enter')
  await texts(page, '[role=alert]').toEqual(['The server did not accept the token.'])
  await page.getByLabel('Token').fill(TOKEN)
  await page.keyboard.press('Enter')

  await field(page).waitFor()
  const browser = await page.context().newCDPSession(page)
  await browser.send('Input.imeSetComposition', { text: 'cipan', selectionStart: 5, selectionEnd: 5 })
  await browser.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 })
  await browser.send('Input.insertText', { text: '磁盘' })
  await page.keyboard.press('Shift+Enter')
  await page.keyboard.insertText('满了')
  await page.keyboard.press('Enter')
  await texts(page, `.message, ${ANSWERS}`).toEqual(['磁盘\n满了', 'OK'])

  run.child.kill('SIGKILL')
  await run.done
  await send(page, 'Still there?')
  await texts(page, '[role=alert]').toEqual([expect.stringContaining('cannot be reached')])
  expect(await field(page).inputValue()).toBe('Still there?')
})
