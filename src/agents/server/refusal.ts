import { ReplayerError } from '../../system/errors.ts'

/** A request that is turned down, with the HTTP status to answer it with. */
export class Refusal extends ReplayerError {
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}
