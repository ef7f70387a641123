/** What looking for a check's condition turned up, whether the check wants it or forbids it. */
export type Search =
  | { state: 'found'; shown: () => string; quote?: string }
  | { state: 'absent'; closest: () => string }
  /** The answer is not of a kind that could show it, so neither the check nor its `never` is met. */
  | { state: 'unreadable'; shown: string }
  | { state: 'error'; problem: string }
