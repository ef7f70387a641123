import { expect, test, vi } from 'vitest'
import { describeNetworkFault, httpFetch, isLoopback, retryAfterMs } from '../../src/system/http.ts'
import { project } from '../support/project.ts'
import { serve } from '../support/server.ts'

const echo = (_request, response) => response.json(200, {})
const redirect = (status, location) => (request, response) =>
  request.path === '/end' ? echo(request, response) : response.writeHead(status, { location }).end()
const post = { method: 'POST', body: 'words', headers: { 'x-api-key': 'key' } }

test.each([
  [307, 'POST', 'words'],
  [308, 'POST', 'words'],
  [302, 'GET', ''],
  [303, 'GET', ''],
])('a %i within the origin is followed as a %s', async (status, method, body) => {
  const { url, seen } = await serve(redirect(status, '/end'))
  const response = await httpFetch(new Request(url, post))
  expect([response.status, response.url]).toEqual([200, `${url}/end`])
  expect(seen[1]).toMatchObject({ method, body, headers: post.headers })
})

test('a redirect to another origin is refused, or handed back on request', async () => {
  const other = await serve(echo)
  const { url } = await serve(redirect(307, other.url))
  await expect(httpFetch(url, post)).rejects.toThrow(`another origin (${other.url})`)
  expect((await httpFetch(url, { ...post, redirect: 'manual' })).status).toBe(307)
  expect(other.seen).toEqual([])
})

test('a redirect loop ends', async () => {
  const { url } = await serve(redirect(302, '/again'))
  await expect(httpFetch(url)).rejects.toThrow('more than 5 times')
})

test('the proxy carries everything but loopback', async () => {
  const [proxy, local] = [await serve(echo), await serve(echo)]
  for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, proxy.url)
  vi.stubEnv('no_proxy', 'other.invalid')
  await httpFetch(local.url)
  await httpFetch('http://model.invalid/v1')
  expect(proxy.seen.map(({ path }) => path)).toEqual(['http://model.invalid/v1'])
  expect(local.seen).toHaveLength(1)
})

test('a stream is read as it comes, until the signal stops it', async () => {
  const { url } = await serve((_request, response) => response.write('first'))
  const stop = new AbortController()
  const reader = (await httpFetch(url, { signal: stop.signal })).body.getReader()
  expect(Buffer.from((await reader.read()).value).toString()).toBe('first')
  stop.abort()
  expect(await reader.read().catch(describeNetworkFault)).toBe('the request was stopped')
})

test('a dropped and a refused connection are told apart', async () => {
  const { url, close } = await serve((_request, response) => response.destroy())
  expect(await httpFetch(url).catch(describeNetworkFault)).toContain('closed before the reply')
  await close()
  expect(await httpFetch(url).catch(describeNetworkFault)).toBe('the connection was refused')
})

test.each([
  ['localhost', true],
  ['127.1', true],
  ['[::1]', true],
  ['localhost.example.com', false],
  ['127.0.0.1.example.com', false],
])('%s is loopback: %s', (host, expected) => {
  expect(isLoopback(new URL(`http://${host}`))).toBe(expected)
})

test.each([
  ['2', 2000],
  ['Thu, 01 Jan 1970 00:00:05 GMT', 5000],
  ['-1', undefined],
  ['soon', undefined],
  [null, undefined],
])('Retry-After %s is a wait of %s ms', (header, wait) => {
  expect(retryAfterMs(header, 0)).toBe(wait)
})

test('a command takes its proxy from the environment, and not from .env', async () => {
  const [own, other] = [await serve(echo), await serve(echo)]
  const p = project({
    'replayer.yaml': { target: { type: 'investibook', baseUrl: 'http://backend.invalid' } },
    // Where both are set, the lower-case name wins.
    '.env': `INVESTIBOOK_TOKEN=made-up\nhttp_proxy=${other.url}\n`,
  })
  await p.start('replayer', ['check', 'ws-1'], { HTTP_PROXY: own.url }).done
  expect([own.seen[0].path, other.seen]).toEqual([expect.stringContaining('http://backend.invalid/'), []])
})
