import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'

export const REPO = fileURLToPath(new URL('../..', import.meta.url))
export const PLUGIN_CONFIG = `import { replayer } from 'vitest-replayer'\nexport default { plugins: [replayer()] }\n`
/** What a user's project has installed, as links to this checkout. */
export const OUR_PACKAGES = { 'vitest-replayer': REPO, vitest: path.join(REPO, 'node_modules/vitest') }

const roots = new Set()
process.on('exit', () => roots.forEach(removeProject))

export function removeProject(root) {
  fs.rmSync(root, { recursive: true, force: true })
  roots.delete(root)
}

/** Values that are not text are written as JSON. */
export function writeFiles(root, files) {
  for (const [name, value] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true })
    fs.writeFileSync(path.join(root, name), typeof value === 'string' ? value : JSON.stringify(value))
  }
}

/** A project that is removed at exit. `packages` maps names to the folders that node_modules links to. */
export function temporaryProject(files = {}, packages = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-bench-')))
  roots.add(root)
  writeFiles(root, { 'package.json': { private: true, type: 'module' }, ...files })
  fs.mkdirSync(path.join(root, 'node_modules'))
  for (const [name, folder] of Object.entries(packages)) fs.symlinkSync(folder, path.join(root, 'node_modules', name))
  return root
}

export const manifestOf = (folder) => JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'))
