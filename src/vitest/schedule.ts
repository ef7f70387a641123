import type { BaseSequencer, TestProject, TestSpecification } from 'vitest/node'
import type { Rubric } from '../rubric/rubric.ts'

const MANY = 50

/**
 * Tells `listener` which of a project's modules a run will really execute, in order.
 * Reporters cannot know: version 4 tells them before it takes this shard's share. The sequencer is told after.
 */
export function onSchedule(project: TestProject, listener: (specifications: TestSpecification[]) => void): void {
  const { sequence } = project.vitest.config
  const isDefault = sequence.sequencer.name === 'BaseSequencer'
  sequence.sequencer = class extends (sequence.sequencer as typeof BaseSequencer) {
    override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
      const own = files.filter((specification) => specification.project === project)
      // One worker runs the cases, so ordering many by their past durations would cost time and save none.
      const isLeftAsItIs = isDefault && own.length >= MANY
      const others = isLeftAsItIs ? files.filter((specification) => specification.project !== project) : files
      const sorted = [...(await super.sort(others)), ...(isLeftAsItIs ? own : [])]
      listener(sorted.filter((specification) => specification.project === project))
      return sorted
    }
  }
}

export function isFiltered({ project, testLines, testNamePattern }: TestSpecification): boolean {
  const { vitest } = project
  return Boolean(
    testLines?.length || testNamePattern || vitest.getGlobalTestNamePattern() || vitest.config.tagsFilter?.length,
  )
}

/** Whether any of a case's tests survives the run's filters. Where that is not certain, the case waits to be asked for. */
export function selectsAnItem({ project, testLines, testNamePattern }: TestSpecification, { items }: Rubric): boolean {
  const pattern = testNamePattern ?? project.vitest.getGlobalTestNamePattern()
  if (project.vitest.config.tagsFilter?.length) return false
  return items.some(
    ({ line, title }) => (!testLines?.length || testLines.includes(line)) && (!pattern || title.search(pattern) >= 0),
  )
}
