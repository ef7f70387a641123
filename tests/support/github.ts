import { serve } from './server.ts'

export const TOKEN = 'loopback-github-credential'
export const ME = { login: 'triage-account', type: 'User' }
export const ACTIONS_BOT = { login: 'github-actions[bot]', type: 'Bot' }
export const STRANGER = { login: 'stranger', type: 'User' }

/**
 * The repository acme/agent on a loopback GitHub, for the length of one test. `env` points the product at it.
 *
 * `issues` seeds it with { title, body?, labels?: [name], state?, user?, pull_request? }; their author is STRANGER.
 * `user` is who the token writes as; a bot gets 403 from /user. `readOnly` refuses writes; `push: false` drops labels.
 * `routes(request, response)` adds routes or takes one over, by answering or by returning a truthy value. A request is
 * { method, path, query, headers, body }, and a response has `json(status, value, headers)` and `page(items, wrap?)`.
 *
 * `fail(/POST .*issues$/, { status, message, headers, times, after })` fails the next requests that match. With
 * `after`, the request takes effect first. The status 'drop' closes the connection, and 'cut' does so in mid-reply.
 */
export async function loopbackGitHub(options = {}) {
  const { user = ME, push = true, readOnly = false, routes } = options
  const issues = []
  const comments = []
  const faults = []

  function addIssue({ labels = [], ...fields }) {
    const number = issues.length + 1
    const html_url = `https://github.example/acme/agent/issues/${number}`
    const issue = { id: 9000 + number, number, html_url, state: 'open', body: null, user: STRANGER, ...fields }
    issues.push({ ...issue, labels: labels.map((name) => ({ name })) })
    return issues.at(-1)
  }

  function addComment(issue, body, author = STRANGER) {
    const id = 5000 + comments.length
    const html_url = `https://github.example/acme/agent/issues/${issue}#issuecomment-${id}`
    comments.push({ id, issue, body, user: author, html_url })
    return comments.at(-1)
  }

  function listed(query) {
    const state = query.get('state') ?? 'open'
    const labels = query.get('labels')?.split(',') ?? []
    const found = issues
      .filter((issue) => state === 'all' || issue.state === state)
      .filter((issue) => labels.every((wanted) => issue.labels.some(({ name }) => name === wanted)))
    return query.get('direction') === 'asc' ? found : found.reverse()
  }

  function answer({ method, path, query, body }, { json, page }) {
    const forbidden = { message: 'Resource not accessible by integration' }
    if (path === '/user') return user.type === 'Bot' ? json(403, forbidden) : json(200, user)
    if (path === '/graphql') return json(200, { data: { viewer: { login: user.login } } })
    if (method !== 'GET' && readOnly) return json(403, forbidden)
    const field = (body.title?.length > 256 && 'title') || (body.body?.length > 65_536 && 'body')
    if (field) return json(422, { message: 'Validation Failed', errors: [{ field, message: `${field} is too long` }] })

    const [id] = /\d+/.exec(path) ?? []
    const issue = issues[Number(id) - 1]
    const comment = comments.find((candidate) => candidate.id === Number(id))
    const handlers = {
      'GET ': () => json(200, { full_name: 'acme/agent', default_branch: 'main', permissions: { push } }),
      'GET /issues': () => page(listed(query)),
      'POST /issues': () => json(201, addIssue({ ...body, user, labels: push ? body.labels : [] })),
      'GET /issues/N': issue && (() => json(200, issue)),
      'GET /issues/N/comments': issue && (() => page(comments.filter((each) => each.issue === issue.number))),
      'POST /issues/N/comments': issue && (() => json(201, addComment(issue.number, body.body, user))),
      'PATCH /issues/comments/N': comment && (() => json(200, Object.assign(comment, { body: body.body }))),
    }
    const handler = handlers[`${method} ${path.replace('/repos/acme/agent', '').replace(/\d+/, 'N')}`]
    return handler ? handler() : json(404, { message: 'Not Found' })
  }

  const server = await serve(async (incoming, response) => {
    const { pathname: path, searchParams: query } = new URL(incoming.path, server.url)
    const request = { ...incoming, path, query }
    response.page = (items, wrap = (some) => some) => {
      const size = Math.min(Number(query.get('per_page') ?? 30), 100)
      const number = Number(query.get('page') ?? 1)
      const next = new URLSearchParams({ ...Object.fromEntries(query), page: String(number + 1) })
      const headers = items.length > number * size ? { link: `<${server.url}${path}?${next}>; rel="next"` } : {}
      return response.json(200, wrap(items.slice((number - 1) * size, number * size)), headers)
    }

    const fault = faults.find(({ pattern, times }) => times > 0 && pattern.test(`${request.method} ${path}`))
    if (fault) {
      fault.times--
      if (fault.after) answer(request, { json() {}, page() {} })
      if (fault.status === 'drop') return response.destroy()
      if (fault.status !== 'cut') return response.json(fault.status, { message: fault.message }, fault.headers)
      return response.writeHead(200, { 'content-type': 'application/json' }).write('[{"id":', () => response.destroy())
    }
    if ((await routes?.(request, response)) || response.headersSent) return
    if (!request.headers.authorization?.endsWith(` ${TOKEN}`)) return response.json(401, { message: 'Bad credentials' })
    answer(request, response)
  })

  for (const issue of options.issues ?? []) addIssue(issue)
  return {
    ...server,
    issues,
    comments,
    addIssue,
    addComment,
    env: { GITHUB_API_URL: server.url, GITHUB_TOKEN: TOKEN, GITHUB_ISSUE_REPO: 'acme/agent' },
    fail: (pattern, fault = {}) => faults.push({ pattern, status: 502, message: 'Server Error', times: 1, ...fault }),
    writes: () => server.seen.filter(({ method }) => method !== 'GET'),
  }
}
