import path from 'node:path'
import { readText } from '../../system/files/read.ts'
import { namesIn } from '../../system/files/walk.ts'
import type { Entry } from './entries.ts'

export interface KnownMark {
  id: string
  case: string
  line: number
}

function rubricText(root: string, name: string): string {
  try {
    return readText(path.join(root, 'cases', name, 'expected.md')) ?? ''
  } catch {
    // The case's own test reports a rubric that cannot be read.
    return ''
  }
}

/** Everything in the rubrics that looks like a `known:` mark, including one that is commented out for now. */
export function knownMarks(root: string): KnownMark[] {
  return namesIn(path.join(root, 'cases')).flatMap((name) =>
    rubricText(root, name)
      .split('\n')
      .flatMap((text, index) =>
        [...text.matchAll(/known ?[:：]\s*ISS-(\d+)/gi)].map(([, digits]) => ({
          id: `ISS-${digits}`,
          case: name,
          line: index + 1,
        })),
      ),
  )
}

const numberOf = (id: string): number => Number(/^ISS-(\d{1,9})$/i.exec(id)?.[1] ?? 0)

/** The IDs after the highest entry, less those that a folder, a `known:` mark or a link still stands for. */
export function* freeIds(root: string, entries: readonly Entry[]): Generator<string, never> {
  const spokenFor = [
    ...namesIn(path.join(root, 'issues')),
    ...knownMarks(root).map(({ id }) => id),
    ...entries.flatMap(({ possible_duplicates, fix_plan = '' }) => [...possible_duplicates, path.dirname(fix_plan)]),
  ]
  const taken = new Set(spokenFor.map(numberOf))
  for (let number = entries.reduce((most, { id }) => Math.max(most, numberOf(id)), 0) + 1; ; number++) {
    if (!taken.has(number)) yield `ISS-${String(number).padStart(4, '0')}`
  }
}
