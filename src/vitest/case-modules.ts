import type { TestSpecification } from 'vitest/node'
import type { Rubric } from '../rubric/rubric.ts'
import { readRubric } from '../rubric/rubric.ts'
import { caseModule, moduleIdOf } from './case-module.ts'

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

  /**
   * Code frames, annotations and the HTML report need a file that Vite has loaded, and a packed case never is.
   * So it gets an empty entry in the module graph, as vitest gives to the files of a merged report.
   */
  markAsLoaded({ project, moduleId }: TestSpecification): void {
    const { moduleGraph } = project.vite.environments.ssr
    const module = moduleGraph.getModuleById(moduleId) ?? moduleGraph.createFileOnlyEntry(moduleId)
    module.id = moduleId
    module.transformResult ??= { code: ' ', map: null }
    moduleGraph.idToModuleMap.set(moduleId, module)
  }

  /** Has a case's rubric read, and its module compiled, again. */
  forget({ project, moduleId }: TestSpecification): void {
    const { moduleGraph } = project.vite.environments.ssr
    const module = moduleGraph.getModuleById(moduleId)
    if (module) moduleGraph.invalidateModule(module)
    this.#rubrics.delete(this.caseOf(moduleId) ?? '')
  }
}
