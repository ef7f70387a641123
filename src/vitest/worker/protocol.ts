/** The global through which a case's module, and the runner, reach the environment. */
export const ENVIRONMENT_GLOBAL = '__replayer__'

/** What one test records and, if it is red, throws. */
export interface TestResult<Meta = object> {
  line: number
  meta: Meta
  /** Failures with the same `cause` are printed once. */
  failure?: { name: string; message: string; cause?: string }
}

export interface CaseTests {
  rubricFile: string
  tests: TestResult[]
}

/** A case in a pack: what its module would have said, as data. */
export interface PackedCase {
  id: string
  tests: { line: number; title: string }[]
  /** Absent where the run's filters leave none of its tests. */
  results?: CaseTests
}

/** Some cases in a row, by module. */
export type Pack = Map<string, PackedCase>

/** What a worker may ask, each with a case's ID or module, and what it gets. */
export interface Questions {
  results: CaseTests
  /** The pack that holds a module. Empty where this run keeps a module for each case. */
  pack: Pack
}

export interface Request {
  question: keyof Questions
  about: string
  replyTo: string
}
