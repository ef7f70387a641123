import type { Mode } from '../config/mode.ts'
import type { Project } from '../config/project.ts'
import { Checkout } from '../recording/checkout.ts'

/** What the cases of one run share. */
export class Session {
  readonly project: Project
  readonly mode: Mode
  readonly checkout: Checkout

  constructor(project: Project, mode: Mode) {
    this.project = project
    this.mode = mode
    this.checkout = new Checkout(project.root)
  }
}
