import path from 'node:path'
import type { TestSpecification } from 'vitest/node'
import type { Rubric } from '../rubric/rubric.ts'
import { readRubric } from '../rubric/rubric.ts'
import { printable } from '../system/text/escape.ts'
import { ENVIRONMENT_GLOBAL } from './worker/protocol.ts'

/** `#`, `?`, `%` and `\` break module loading. A folder that has one is refused by a test under a look-alike path. */
export function moduleIdOf(root: string, id: string): string {
  const loadable = id.replace(/[#?%\\]/g, (sign) => String.fromCharCode(sign.charCodeAt(0) + 0xfee0))
  return path.join(root, 'cases', loadable, 'expected.md').replaceAll(path.sep, '/')
}

/**
 * The module that stands for expected.md. Each test is a literal call on its checkbox's own line, which is what
 * line filters, `vitest list` and code frames read.
 */
function caseModule(id: string, { items }: Rubric): string {
  const lines: string[] = Array(Math.max(...items.map(({ line }) => line))).fill('')
  for (const { line, title } of items) lines[line - 1] = `test(${JSON.stringify(printable(title))}, item(${line}));`
  // All of this is hoisted, so it can follow the tests and leave each at the start of its line.
  const bodies = `globalThis.${ENVIRONMENT_GLOBAL}.bodies(${JSON.stringify(id)})`
  const item = `var tests; function item(line) { return (tests ??= ${bodies})(line); }`
  return `${lines.join('\n')}\nimport { test } from "vitest"; ${item}`
}

/** The modules that stand for a project's cases. Each keeps the rubric that it came from, so that its tests and their grades cannot disagree. */
export class CaseModules {
  /** Each case's ID, by its module. */
  readonly known = new Map<string, string>()
  readonly #root: string
  readonly #rubrics = new Map<string, Rubric>()

  constructor(root: string) {
    this.#root = root
  }

  caseOf(moduleId: string): string | undefined {
    const known = this.known.get(moduleId)
    if (known !== undefined) return known
    const folder = /\/([^/]+)\/expected\.md$/.exec(moduleId)?.[1]
    return folder !== undefined && moduleIdOf(this.#root, folder) === moduleId ? folder : undefined
  }

  rubricOf(id: string): Rubric {
    const rubric = this.#rubrics.get(id) ?? readRubric({ id, rubricFile: moduleIdOf(this.#root, id) })
    this.#rubrics.set(id, rubric)
    return rubric
  }

  /** Takes a rubric that was read on another thread. */
  adopt(id: string, rubric: Rubric): void {
    this.#rubrics.set(id, rubric)
  }

  /** `isWatched`: an editor may ask for a changed file's tests between runs. */
  compile(moduleId: string, isWatched = false): string | undefined {
    const id = this.caseOf(moduleId)
    if (id === undefined) return undefined
    if (isWatched) this.#rubrics.delete(id)
    return caseModule(id, this.rubricOf(id))
  }

  /** Has a case's rubric read, and its module compiled, again. */
  forget({ project, moduleId }: TestSpecification): void {
    const { moduleGraph } = project.vite.environments.ssr
    const module = moduleGraph.getModuleById(moduleId)
    if (module) moduleGraph.invalidateModule(module)
    this.#rubrics.delete(this.caseOf(moduleId) ?? '')
  }
}
