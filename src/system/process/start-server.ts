import { spawn } from 'node:child_process'
import fs from 'node:fs'
import type net from 'node:net'
import { ReplayerError } from '../errors.ts'
import { oneLine } from '../text/shorten.ts'

/** Our end of its input closes however this process ends, even by SIGKILL. The server and its folder then go too. */
const TETHER = 'exec 3<&0; (read _ <&3; kill -9 $$; rm -rf "$0"; kill -9 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'
const MOST_OUTPUT = 16_384

export interface ServerOptions {
  env: Record<string, string | undefined>
  /** Its own, which is removed with it. */
  folder: string
  /** What it prints once it serves. */
  ready: RegExp
}

export interface StartedServer {
  /** Resolves to the match of `ready`, and rejects with the server's own words if it ends first. */
  ready: Promise<RegExpExecArray>
  /** The end of what it has printed. */
  output(): string
  stop(): void
}

/** Starts a program that serves until it is stopped. It does not keep this process alive, and never outlives it. */
export function startServer(command: readonly string[], { env, folder, ready }: ServerOptions): StartedServer {
  const child = spawn('/bin/sh', ['-c', TETHER, folder, ...command], { env, detached: true })
  let output = ''
  function stop(): void {
    process.off('exit', stop)
    // The tether holds the group's ID until it is told, so no other process can have it.
    if (child.pid && !child.stdin.destroyed) process.kill(-child.pid, 'SIGKILL')
    child.stdin.destroy()
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }
  process.setMaxListeners(0).once('exit', stop)
  const started = new Promise<RegExpExecArray>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        output = (output + text).slice(-MOST_OUTPUT)
        const match = ready.exec(output)
        if (match) resolve(match)
      })
    }
    child.on('error', reject).on('close', () => reject(new ReplayerError(oneLine(output.slice(-600), 600))))
  })
  const release = (): void => {
    for (const handle of [child, ...(child.stdio as unknown as net.Socket[])]) handle.unref()
  }
  started.then(release, release)
  return { ready: started, output: () => output, stop }
}
