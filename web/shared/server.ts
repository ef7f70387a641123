/** A reply that is not a success. */
export class Refusal extends Error {
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}

export const hasToken = (): boolean => Boolean(sessionStorage.getItem('token'))
export const keepToken = (token: string): void => sessionStorage.setItem('token', token)

/** Takes the token out of the link that the server printed, so that it stays in neither the address bar nor the history. */
export function takeToken(): void {
  const token = /^#token=(.+)/.exec(location.hash)?.[1]
  if (!token) return
  keepToken(token)
  history.replaceState(null, '', '/')
}

export async function request(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const token = sessionStorage.getItem('token') ?? ''
  if (/[^ -~]/.test(token)) throw new Refusal(401, 'A token holds only ASCII characters.')
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal })
  if (response.ok) return response
  const { error }: { error: string } = await response.json()
  throw new Refusal(response.status, error)
}

export async function ask<T = unknown>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<T> {
  return (await request(method, path, body, signal)).json()
}

export function describeFault(error: unknown, command: string): string {
  return error instanceof Refusal
    ? error.message
    : `The server cannot be reached. Check that replayer ${command} is running.`
}
