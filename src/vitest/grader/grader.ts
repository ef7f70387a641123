import { EventEmitter, once } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { Project } from '../../config/project.ts'
import type { SkillSet } from '../../recording/skills.ts'
import type { Rubric } from '../../rubric/rubric.ts'
import { packageFile } from '../../system/files/walk.ts'
import type { Kept } from '../suite.ts'

/** What the grader starts with. The project and its skills are the main thread's, so both see the same, read once. */
export interface Assignment {
  project: Project
  skillSets: Map<string, SkillSet>
  /** The cases, in the order in which they run. */
  ids: string[]
  /** How many cases each message holds. */
  batchSize: number
}

export interface Delivery {
  id: string
  rubric: Rubric
  kept: Kept
}

/** The stack is near the main thread's, so that both refuse the same depth of nesting. Transcripts die young, so that heap is large. */
const LIMITS = { stackSizeMb: 1.15, maxYoungGenerationSizeMb: 96 }

/**
 * Grades a large replay ahead of its tests, on a thread of its own, since vitest's reporting keeps the main one busy.
 * It only saves time: a case that it does not deliver is graded on the main thread.
 */
export class Grader {
  #awaited = new Set<string>()
  readonly #delivered = new Set<string>()
  readonly #progress = new EventEmitter()
  readonly #thread: Worker
  #hasEnded = false

  /** The thread starts at once, and loads its code while vitest is still finding its files. */
  constructor(onFault: (error: unknown) => void) {
    this.#thread = new Worker(packageFile('dist/src/vitest/grader/thread.js'), { resourceLimits: LIMITS })
    this.#thread.on('error', onFault).on('exit', () => this.stop())
    this.#thread.unref()
  }

  assign(assignment: Assignment, onGraded: (graded: Delivery) => void): void {
    if (this.#hasEnded) return
    this.#awaited = new Set(assignment.ids)
    this.#thread.on('message', (batch: Delivery[]) => {
      for (const graded of batch.filter(({ id }) => this.#awaited.delete(id))) {
        onGraded(graded)
        this.#delivered.add(graded.id)
      }
      this.#progress.emit('progress')
    })
    this.#thread.postMessage(assignment)
  }

  /** Waits until a case is delivered, or never will be, and says which. */
  async delivers(id: string): Promise<boolean> {
    while (this.#awaited.has(id)) await once(this.#progress, 'progress')
    return this.#delivered.has(id)
  }

  stop(): void {
    this.#hasEnded = true
    this.#awaited.clear()
    this.#progress.emit('progress')
    void this.#thread.terminate()
  }
}
