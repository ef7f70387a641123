import fs from 'node:fs'
import path from 'node:path'
import { z } from 'zod'
import { digest } from '../system/files/hash.ts'
import { CREDENTIALS, filesBelow, isCredential, isFolder, isWithin, relativeTo, statOf } from '../system/files/walk.ts'
import type { SkillSet } from './skills.ts'
import { contentHash, contentOf, ignoredAmong, ignoredBelow, repositoryOf } from './tracked-files.ts'

/** The project's files that a target names, by their paths from its root. A folder's path ends in a slash. */
export interface TargetFiles {
  names: string[]
  /** These are not pinned, because a clone lacks them. */
  ignored: string[]
}

const SCRIPT = /\.[cm]?[jt]sx?$/
const CODE = /\.([cm]?[jt]sx?|py|rb|go|sh|bash|ps1)$/
/** What replayer itself reads or writes, and what is installed. */
const NOT_THE_AGENT = /^(cases|fixtures|issues)(\/|$)|(^|\/)(node_modules|\.?venv)(\/|$)/
const EXTENSIONS = ['', '.js', '.mjs', '.cjs', '.ts', '.tsx', '.json', '/index.js', '/index.ts']
const RELATIVE_IMPORT = /\b(?:from|import|require|URL)\s*\(?\s*["'`](\.{1,2}\/[^"'`\n?#]*)/g
const PYTHON_IMPORT = /^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|[^\n#]+)/gm
const packageSchema = z.object({ scripts: z.record(z.string(), z.string()) })

const isFile = (file: string): boolean => statOf(file)?.isFile() ?? false

function textOf(file: string): string {
  const content = isFile(file) ? contentOf(file) : ''
  return typeof content === 'string' ? content : ''
}

/** The files that Python runs to import a dotted name from a folder. */
function pythonModule(folder: string, dotted: string): string[] {
  const up = /^\.*/.exec(dotted)?.[0].length ?? 0
  const start = path.join(folder, '../'.repeat(Math.max(0, up - 1)))
  const parts = dotted.slice(up).split('.')
  const places = parts.map((_, index) => path.join(start, ...parts.slice(0, index + 1)))
  return places.flatMap((place) => [`${place}.py`, path.join(place, '__init__.py')])
}

/** Every path that a line of shell could mean. Those that do not exist fall away later. */
function pathsInLine(folder: string, line: string): string[] {
  const words = line.split(/[\s"'`=,:;|&<>()@]+/).filter((word) => word && word.length < 500)
  return words.flatMap((word, index) => {
    if (words[index - 1] !== '-m') return path.resolve(folder, word)
    const run = (from: string): string[] => pythonModule(from, `${word}.__main__`)
    return [...run(folder), ...run(path.join(folder, 'src'))]
  })
}

/** What a script loads by a path that is written in it. `entries` are the folders where Python starts to look. */
function importsOf(root: string, file: string, entries: readonly string[]): string[] {
  const folder = path.dirname(fs.realpathSync(file))
  if (SCRIPT.test(file)) {
    return [...textOf(file).matchAll(RELATIVE_IMPORT)].flatMap(([, name = '']) => {
      const spellings = [...EXTENSIONS.map((ending) => name + ending), name.replace(/\.([cm]?)js$/, '.$1ts')]
      return spellings.map((spelling) => path.resolve(folder, spelling)).find(isFile) ?? []
    })
  }
  // Clients put the file that an instruction file names with `@` in its place.
  if (file.endsWith('.md')) {
    const names = [...textOf(file).matchAll(/(?<!\S)@((?:\\ |\S)+)/g)].map(([, name = '']) =>
      name.replaceAll('\\ ', ' '),
    )
    const forms = names.flatMap((name) => [name, name.replace(/#.*|[.,;:!?)]+$/, '')])
    return forms.flatMap((name) => [path.resolve(folder, name), path.resolve(path.dirname(file), name)])
  }
  if (file.endsWith('.py')) {
    return [...textOf(file).matchAll(PYTHON_IMPORT)].flatMap(([, from, listed = '']) => {
      const names = listed.split(',').flatMap((part) => /[\w.]+|\*/.exec(part)?.[0] ?? [])
      const dotted = names.map((name) => (from ? `${from.replace(/(?<!\.)$/, '.')}${name}` : name))
      const starts = from?.startsWith('.') ? [folder] : entries
      return dotted.flatMap((name) => starts.flatMap((start) => pythonModule(start, name)))
    })
  }
  if (!/\.(ba)?sh$/.test(file) && (path.extname(file) || !/^#!.*\b(ba|z|da)?sh\b/.test(textOf(file)))) return []
  // A shell script may also name what it writes, so only code is taken from it.
  const text = textOf(file).replace(/(?:\$\(dirname [^)]*\)|\$\{?\w+\}?)"?\//g, ' ')
  return [root, folder].flatMap((from) => pathsInLine(from, text)).filter((named) => CODE.test(named))
}

/** The script of package.json that a command such as `npm run agent` runs. */
function packageScript(root: string, [program = '', ...args]: readonly string[]): string | undefined {
  if (!/^(npm|pnpm|yarn|bun)(\.cmd)?$/.test(path.basename(program))) return undefined
  try {
    const { scripts } = packageSchema.parse(JSON.parse(textOf(path.join(root, 'package.json'))))
    return Object.entries(scripts).find(([name]) => args.includes(name))?.[1]
  } catch {
    return undefined
  }
}

/** Finds the files and folders that a target's words name, and the files that those import. */
export function findTargetFiles(root: string, words: readonly string[]): TargetFiles {
  const top = repositoryOf(root)
  const isOwn = (file: string): boolean => {
    const name = relativeTo(root, file)
    const isSecret = isCredential(name)
    return isWithin(top, file) && !isWithin(file, root) && !NOT_THE_AGENT.test(name) && !isSecret
  }
  const script = packageScript(root, words)
  // A word of a prompt may happen to be a folder's name, so a folder must be a whole argument, or a whole value.
  const whole = words.flatMap((word) => [word, word.replace(/^-[\w-]*=/, '')]).map((word) => path.resolve(root, word))
  const bare = words[0] === 'node' ? whole.map((file) => `${file}.js`) : []
  const named = [...whole, ...bare, ...pathsInLine(root, [...words, script ?? ''].join(' '))]
  const files = new Set(named.filter((file) => isOwn(file) && isFile(file)))
  const entries = [root, path.join(root, 'src'), ...[...files].map((file) => path.dirname(file))]
  // A set also visits what is added to it meanwhile.
  for (const file of files) {
    for (const found of importsOf(root, file, entries)) if (isOwn(found) && isFile(found)) files.add(found)
  }
  const folders = [...new Set(whole)].filter((folder) => isOwn(folder) && isFolder(folder))
  const names = [
    ...[...files].map((file) => relativeTo(root, file)),
    ...folders.map((folder) => `${relativeTo(root, folder)}/`),
  ].sort()
  const ignored = ignoredAmong(root, names)
  return {
    names: [...names.filter((name) => !ignored.has(name)), ...(script ? [PACKAGE_SCRIPT] : [])],
    ignored: [...ignored],
  }
}

/** Stands for the one script that the target runs, so that a new dependency does not make every recording stale. */
const PACKAGE_SCRIPT = 'package.json#scripts'

/** The file or folder that a name of `TargetFiles` stands for. */
export function locationOf(root: string, name: string): string {
  return path.resolve(root, name === PACKAGE_SCRIPT ? 'package.json' : name)
}

/** Whether a file cannot be the agent's output. */
export function isCode(file: string): boolean {
  return CODE.test(file)
}

/** A target's words, and the text of the scripts behind them. */
export function targetTexts(root: string, words: readonly string[], { names }: TargetFiles): string[] {
  return [...words, packageScript(root, words) ?? '', ...names.map((name) => textOf(path.resolve(root, name)))]
}

/** The files behind a name. A folder's tracked skills are left to the skills' own rules. */
function filesOf(name: string, { root, files }: SkillSet): string[] {
  const location = path.resolve(root, name)
  if (!name.endsWith('/')) return isFile(location) ? [location] : []
  const [isIgnored, skills] = [ignoredBelow(location), new Set(files.map((file) => file.path))]
  const isLeftOut = (file: string): boolean =>
    CREDENTIALS.test(path.basename(file)) || skills.has((name + file).normalize('NFC')) || isIgnored(file)
  return filesBelow(location, isLeftOut).map((file) => path.join(location, file))
}

/** Undefined where there is no such file. */
export function targetFileHash(name: string, words: readonly string[], skills: SkillSet): string | undefined {
  if (name === PACKAGE_SCRIPT) return digest(packageScript(skills.root, words) ?? '')
  const files = filesOf(name, skills)
  if (!name.endsWith('/')) return files.map(contentHash)[0]
  const listed = files.map((file) => `${relativeTo(skills.root, file).normalize('NFC')} ${contentHash(file)}`)
  return listed.length ? digest(listed.join('\n')) : undefined
}

/** Changes whenever a file that could be the agent's output is written. Code is no output, so an edit to it never shows here. */
export function writeStamp(name: string, skills: SkillSet): string {
  const outputs = filesOf(name, skills).filter((file) => !isCode(file))
  return outputs.map((file) => `${file} ${statOf(file)?.mtimeMs}`).join()
}
