import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

/** Programs that would act with the developer's own login, money or cluster. */
export const CLIENTS = ['claude', 'codex', 'gemini', 'opencode', 'kubectl']

/** A PATH with all the same programs but the clients. A folder that holds one gives way to links to the rest of it. */
export function withoutClients(searchPath, scratch) {
  const folders = searchPath.split(path.delimiter).filter((folder) => path.isAbsolute(folder) && fs.existsSync(folder))
  const isClient = (name) => CLIENTS.includes(path.parse(name).name)
  return [...new Set(folders.map((folder) => fs.realpathSync(folder)))]
    .map((folder) => {
      const names = fs.readdirSync(folder)
      if (!names.some(isClient)) return folder
      const links = fs.mkdtempSync(path.join(scratch, 'bin-'))
      for (const name of names) if (!isClient(name)) fs.symlinkSync(path.join(folder, name), path.join(links, name))
      return links
    })
    .join(path.delimiter)
}

/** How npm reaches its registry and cache on this machine, for the one test that installs. */
function npmAccess() {
  const kept = /^(npm_config_(userconfig|cache|registry)|NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i
  return {
    npm_config_userconfig: path.join(os.homedir(), '.npmrc'),
    npm_config_cache: path.join(os.homedir(), '.npm'),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => kept.test(name))),
  }
}

/** It leaves vitest's own environment alone, because the example cases may be recorded there with a real agent. */
export default function setup(project) {
  const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-tests-')))
  project.provide('machine', { scratch, PATH: withoutClients(process.env.PATH ?? '', scratch) })
  project.provide('npmAccess', npmAccess())
  return () => fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 })
}
