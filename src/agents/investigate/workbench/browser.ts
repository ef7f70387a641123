import fs from 'node:fs'
import { createRequire } from 'node:module'
import path from 'node:path'
import type { Env } from '../../../config/project.ts'
import { packageFile, statOf } from '../../../system/files/walk.ts'
import { findProgram } from '../../../system/process/programs.ts'
import { forShell } from '../../../system/text/escape.ts'

interface Browser {
  chromium: string
  /** The folder of each package that `browse` imports, by name. */
  packages: Record<string, string>
}

const NAMES = ['chromium', 'google-chrome', 'chromium-browser']

function packageFolder(name: string, project: string): string | undefined {
  for (const from of [import.meta.url, path.resolve(project, 'package.json')]) {
    try {
      return path.dirname(createRequire(from).resolve(`${name}/package.json`))
    } catch {
      // It may be in the next place.
    }
  }
  return undefined
}

export function findBrowser(env: Env, project: string): Browser | undefined {
  const chromium = (env.CHROMIUM_PATH ? [env.CHROMIUM_PATH] : NAMES.map((name) => findProgram(name, env)))
    .flatMap((file) => (file && statOf(file)?.isFile() ? [fs.realpathSync(file)] : []))
    // A snap cannot start inside another sandbox.
    .find((file) => path.basename(file) !== 'snap')
  const [playwright, zod] = ['playwright-core', 'zod'].map((name) => packageFolder(name, project))
  return chromium && playwright && zod ? { chromium, packages: { 'playwright-core': playwright, zod } } : undefined
}

/** Writes the `browse` command into `tools`, which commands see as `seenAs`. It returns the mounts that it needs. */
export function installBrowse(browser: Browser | undefined, tools: string, seenAs: string): string[] {
  const script = browser
    ? `exec ${[process.execPath, `${seenAs}/browse.mjs`, browser.chromium].map(forShell).join(' ')} "$@"`
    : 'echo "browse: there is no browser. It needs Chromium and the playwright-core package."; exit 126'
  fs.mkdirSync(path.join(tools, 'node_modules'), { recursive: true })
  fs.writeFileSync(path.join(tools, 'browse'), `#!/bin/sh\n${script}\n`, { mode: 0o755 })
  for (const name of ['browse.mjs', 'plan.mjs'])
    fs.copyFileSync(packageFile('assets', 'browse', name), path.join(tools, name))
  return Object.entries(browser?.packages ?? {}).flatMap(([name, folder]) => {
    if (tools === seenAs) fs.symlinkSync(folder, path.join(tools, 'node_modules', name))
    else fs.mkdirSync(path.join(tools, 'node_modules', name))
    return ['--ro-bind', folder, `${seenAs}/node_modules/${name}`]
  })
}
