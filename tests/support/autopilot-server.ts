import { expect } from 'vitest'
import { scriptedModel } from './model.ts'
import { project } from './project.ts'
import { serve } from './server.ts'

export const TOKEN = 'workspace-test-credential'
export const PATIENT = { timeout: 60_000 }

/** A model whose one reply the test writes piece by piece, with `say(text)` and `end()`. */
export async function slowModel() {
  let open
  const server = await serve((_, response) => {
    open = response.writeHead(200, { 'content-type': 'text/event-stream' })
  })
  async function write(choice) {
    await expect.poll(() => Boolean(open), PATIENT).toBe(true)
    open.write(
      `data: ${JSON.stringify({ id: 'c', created: 1, model: 'test', choices: [{ index: 0, ...choice }] })}\n\n`,
    )
  }
  return {
    settings: { provider: 'openai', baseUrl: `${server.url}/v1`, model: 'test' },
    say: (content) => write({ delta: { content } }),
    async end() {
      await write({ delta: {}, finish_reason: 'stop' })
      open.end('data: [DONE]\n\n')
      open = undefined
    },
  }
}

/** Runs `replayer serve` in a project, on a free port. */
export async function startServing(p, env = {}) {
  const run = p.start('replayer', ['serve', '--port', '0'], env)
  await expect.poll(() => run.output, PATIENT).toMatch(/http:\S+\n/)
  const link = /http:\S+/.exec(run.stdout)[0]
  const url = new URL(link).origin
  const api = (method, path, body = undefined, more = {}) =>
    fetch(`${url}/api/workspace${path}`, {
      method,
      headers: { authorization: `Bearer ${TOKEN}` },
      body: typeof body === 'string' ? body : JSON.stringify(body),
      ...more,
    })
  const json = async (method, path, body = undefined) => (await api(method, path, body)).json()
  return { run, link, url, api, json }
}

/** A project with a running server. `script` is a model, or the reply function of a scripted one. */
export async function autopilotServer(script, files = {}, env: object = { INVESTIBOOK_TOKEN: TOKEN }) {
  const model = typeof script === 'function' ? await scriptedModel(script) : script
  const p = project({ 'replayer.yaml': { agent: model.settings }, ...files }, env)
  return { p, model, ...(await startServing(p)) }
}
