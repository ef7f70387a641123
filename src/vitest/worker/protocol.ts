/** The global through which a case's module reaches the environment. */
export const ENVIRONMENT_GLOBAL = '__replayer__'

export interface Request {
  case: string
  replyTo: string
}

/** What one test records and, if it is red, throws. */
export interface TestReport {
  line: number
  meta: object
  failure?: { name: string; message: string }
}

export interface Reply {
  case: string
  rubricFile: string
  tests: TestReport[]
}
