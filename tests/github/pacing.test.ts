import { expect, test, vi } from 'vitest'
import { createClients } from '../../src/github/client.ts'
import { openGitHub } from '../../src/github/github.ts'
import { openProject } from '../../src/run/open-project.ts'
import { loopbackGitHub, TOKEN } from '../support/github.ts'
import { temporaryFolder } from '../support/project.ts'

const PAUSE_MS = 80
/** Longer than any test may take. */
const ENDLESS_MS = 3_600_000
const ISSUE = { owner: 'acme', repo: 'agent', issue_number: 1 }
const write = (octokit, body = 'Text') => octokit.rest.issues.createComment({ ...ISSUE, body })

/** `gaps` are the times between the requests' arrivals. */
async function paced(pauseMs, refuse = (_count, _response) => {}) {
  const times = []
  const hub = await loopbackGitHub({
    issues: [{ title: 'First' }],
    routes: (_, response) => refuse(times.push(performance.now()), response),
  })
  const connection = { api: new URL(hub.url), fullName: 'acme/agent', tokenSource: 'a test', redact: (text) => text }
  const gaps = () => times.slice(1).map((time, i) => time - times[i])
  return { hub, gaps, clientFor: createClients(connection, TOKEN, pauseMs) }
}

test('the pause is a second, except for a GitHub on this machine', async () => {
  const { env } = await loopbackGitHub()
  const root = temporaryFolder()
  // Opening sends nothing.
  const open = (more) => openGitHub(openProject(root, { HOME: root, ...env, ...more }))
  expect((await open({ GITHUB_API_URL: 'https://github.example/api/v3' })).pauseMs).toBe(1000)
  expect((await open({})).pauseMs).toBe(0)
})

test('writes that start together go in order and a pause apart, from any client of the connection', async () => {
  const { hub, gaps, clientFor } = await paced(PAUSE_MS)
  await Promise.all(['a', 'b', 'c'].map((body) => write(clientFor(), body)))
  expect(hub.comments.map(({ body }) => body)).toEqual(['a', 'b', 'c'])
  expect(Math.min(...gaps())).toBeGreaterThanOrEqual(PAUSE_MS)
})

test.each([
  ['is refused', 422, {}, 2],
  ['is told to come back at once', 429, { 'retry-after': '0' }, 3],
])('the pause also follows a write that %s', async (_, status, headers, sends) => {
  const refuse = (count, { json }) => count === 1 && json(status, { message: 'No' }, headers)
  const { hub, gaps, clientFor } = await paced(PAUSE_MS, refuse)
  await Promise.allSettled([write(clientFor()), write(clientFor())])
  expect([hub.writes().length, hub.comments.length]).toEqual([sends, sends - 1])
  expect(Math.min(...gaps())).toBeGreaterThanOrEqual(PAUSE_MS)
})

test('neither the first write nor a read waits, and a write that is stopped while it waits is never sent', async () => {
  const { hub, clientFor } = await paced(ENDLESS_MS)
  const stop = new AbortController()
  const octokit = clientFor(stop.signal)
  await write(octokit)
  const waiting = write(octokit)
  expect((await octokit.rest.issues.get(ISSUE)).data.title).toBe('First')
  stop.abort()
  await expect(waiting).rejects.toMatchObject({
    name: 'ReplayerError',
    message: expect.stringContaining('was stopped'),
  })
  expect(hub.writes()).toHaveLength(1)
})

test('a read that is stopped before its next try is not sent again', async () => {
  const { hub, clientFor } = await paced(ENDLESS_MS)
  hub.fail(/GET/)
  const stop = new AbortController()
  const reading = clientFor(stop.signal).rest.issues.get(ISSUE)
  await vi.waitUntil(() => hub.seen.length, { timeout: 60_000 })
  await clientFor().rest.issues.get(ISSUE)
  stop.abort()
  await expect(reading).rejects.toThrow('was stopped')
  expect(hub.seen).toHaveLength(2)
})
