import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { CLAUDE_CODE } from '../../src/client/claude-code.ts'
import { signIn } from '../../src/client/sign-in.ts'
import { put, temporaryFolder } from '../support/project.ts'

const FILE = '.claude/.credentials.json'
const login = (n) => ({ claudeAiOauth: { accessToken: `made-up-access-${n}`, refreshToken: `made-up-refresh-${n}` } })
const held = (home) => JSON.parse(fs.readFileSync(path.join(home, FILE), 'utf8'))

function homes() {
  const [own, first, second] = [temporaryFolder(), temporaryFolder(), temporaryFolder()]
  put(own, { [FILE]: login(1) })
  return { own, first, second, account: (home, env = {}) => signIn(CLAUDE_CODE, { HOME: own, ...env }, home) }
}

test('a renewed login reaches the user and the other trials while they run, and is redacted', async () => {
  const { own, first, second, account } = homes()
  const renewing = account(first)
  await account(second).during(async () => {
    await renewing.during(async () => {
      put(first, { [FILE]: login(2) })
      await expect.poll(() => held(second), { timeout: 20_000 }).toEqual(login(2))
    })
  })
  expect(held(own)).toEqual(login(2))
  expect(fs.statSync(path.join(own, FILE)).mode & 0o777).toBe(0o600)
  expect(fs.existsSync(path.join(first, FILE))).toBe(false)
  expect(renewing.redact('made-up-refresh-1 made-up-refresh-2')).not.toContain('made-up')
})

test('a login that was renewed just before a failure is kept', async () => {
  const { own, first, account } = homes()
  const failing = account(first).during(async () => {
    put(first, { [FILE]: login(2) })
    throw new Error('stopped')
  })
  await expect(failing).rejects.toThrow('stopped')
  expect(held(own)).toEqual(login(2))
})

test.each([['{"claudeAiOauth":'], ['{}'], ['{"claudeAiOauth":{"accessToken":"made-up-access-1","refreshToken":""}}']])(
  "a copy that becomes %s does not replace the user's login",
  async (text) => {
    const { own, first, account } = homes()
    await account(first).during(async () => put(first, { [FILE]: text }))
    expect(held(own)).toEqual(login(1))
  },
)

test("a key leaves the login alone, and a cloud's credentials pass only where it is the provider", async () => {
  const { first, account } = homes()
  const env = { ANTHROPIC_API_KEY: 'k', AWS_SECRET_ACCESS_KEY: 's', HTTPS_PROXY: 'p', GITHUB_TOKEN: 'g' }
  expect(await account(first, env).during(async () => fs.readdirSync(first))).toEqual([])
  expect(Object.keys(account(first, env).env)).toEqual(['ANTHROPIC_API_KEY', 'HTTPS_PROXY'])
  expect(account(first, { ...env, CLAUDE_CODE_USE_BEDROCK: '1' }).env).toHaveProperty('AWS_SECRET_ACCESS_KEY')
})
