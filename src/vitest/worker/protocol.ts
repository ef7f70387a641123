/** The global through which a case's module, and the runner, reach the environment. */
export const ENVIRONMENT_GLOBAL = '__replayer__'

/** What one test records and, if it is red, throws. */
export interface TestReport {
  line: number
  meta: object
  failure?: { name: string; message: string }
}

export interface Diagnosis {
  rubricFile: string
  tests: TestReport[]
}

/** A case in a pack: what its module would have said, as data. */
export interface PackedCase {
  id: string
  tests: { line: number; title: string }[]
  /** Absent where the run's filters leave none of its tests. */
  diagnosis?: Diagnosis
}

/** Some cases in a row, by module. */
export type Pack = Map<string, PackedCase>

/** What a worker may ask, each with a case's ID or module, and what it gets. */
export interface Questions {
  diagnosis: Diagnosis
  /** The pack that holds a module. Empty where this run keeps a module for each case. */
  pack: Pack
}

export interface Request {
  question: keyof Questions
  about: string
  replyTo: string
}
