import { expect, test } from 'vitest'
import { openProject } from '../../src/run/open-project.ts'
import { connect } from '../../src/target/investibook/connect.ts'
import { heldProfileTokens, readProfiles } from '../../src/target/investibook/profiles.ts'
import { put, temporaryFolder } from '../support/project.ts'
import { workspaceBackend } from '../support/workspace-backend.ts'

function home(config) {
  const HOME = temporaryFolder()
  put(HOME, { '.investibook/config.json': config })
  return { HOME }
}

function projectWith(target, env) {
  const root = temporaryFolder()
  put(root, { 'replayer.yaml': { target: { type: 'investibook', ...target } } })
  return openProject(root, env)
}

test('no file means no profiles', () => {
  expect(readProfiles({ HOME: temporaryFolder() }).size).toBe(0)
})

test('a malformed profile spoils no other, and its token is still held', () => {
  const dev = { api: 'https://dev.example', token: 'dev-credential' }
  const env = home({ profiles: { dev, bad: { api: 7, token: 'bad-credential' }, empty: null } })
  expect([...readProfiles(env)]).toEqual([['dev', dev]])
  expect(heldProfileTokens(env)).toEqual(['dev-credential', 'bad-credential'])
  expect(() => connect(projectWith({}, env), { profile: 'bad' })).toThrow(/"bad".*malformed/)
  expect(() => connect(projectWith({}, env), { profile: 'constructor' })).toThrow('Known profiles: dev.')
})

test.each(['{"profiles": hush-hush}', '["hush-hush"]', '{"profiles": "hush-hush"}'])(
  'the damaged file %s is named and not quoted',
  (text) => {
    const env = home(text)
    expect(() => readProfiles(env)).toThrow(/^~\/\.investibook\/config\.json(?!.*hush)/)
    expect(heldProfileTokens(env)).toEqual([])
  },
)

test('the flag wins over the profile, which wins over baseUrl, and each backend gets only its own token', async () => {
  const backends = [await workspaceBackend(), await workspaceBackend(), await workspaceBackend()]
  const [plain, dev, open] = backends.map(({ url }) => url)
  const profiles = { dev: { api: `${dev}/`, token: 'dev-credential' }, open: { api: open } }
  const env = { ...home({ profiles }), INVESTIBOOK_TOKEN: 'env-credential' }
  const target = { baseUrl: plain, routes: { create: '/api/workspace/' } }
  await connect(projectWith(target, env), {}).create('a')
  await connect(projectWith({ ...target, profile: 'dev' }, env), {}).create('a')
  await connect(projectWith({ ...target, profile: 'dev' }, env), { profile: 'open' }).create('a')
  expect(backends.map(({ seen }) => seen.map(({ path, headers }) => [path, headers.authorization]))).toEqual([
    [['/api/workspace/', 'Bearer env-credential']],
    [['/api/workspace/', 'Bearer dev-credential']],
    [['/api/workspace/', undefined]],
  ])
})

test.each([
  ['a token with a line break', 'https://a.example', 'hush\nhush'],
  ['an address with a password', 'https://me:hush@a.example', ''],
])('%s is refused and not quoted', (_, baseUrl, INVESTIBOOK_TOKEN) => {
  const project = projectWith({ baseUrl }, { ...home({}), INVESTIBOOK_TOKEN })
  expect(() => connect(project, {})).toThrow(/^(?!.*hush).*INVESTIBOOK_TOKEN/s)
})
