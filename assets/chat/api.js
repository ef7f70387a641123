/** A reply that is not a success. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message)
    this.status = status
  }
}

export const hasToken = () => Boolean(sessionStorage.getItem('token'))
export const keepToken = (token) => sessionStorage.setItem('token', token)

async function request(method, path, body, signal) {
  const token = sessionStorage.getItem('token') ?? ''
  if (/[^ -~]/.test(token)) throw new Refusal(401, 'A token holds only ASCII characters.')
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
  const response = await fetch(`/api/workspace${path}`, { method, headers, body: JSON.stringify(body), signal })
  if (response.ok) return response
  throw new Refusal(response.status, (await response.json()).error)
}

export const call = async (method, path, body) => (await request(method, path, body)).json()

async function* eventsIn(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader()
  let rest = ''
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const events = (rest + piece.value).split('\n\n')
    rest = events.pop()
    for (const event of events) if (event.startsWith('data: ')) yield JSON.parse(event.slice('data: '.length))
  }
}

/** Resolves with the round's events once the message is accepted. The round goes on if the page leaves. */
export async function chat(id, message, signal) {
  return eventsIn((await request('POST', `/${id}/chat`, { message, detach: true }, signal)).body)
}
