import { contentDigest } from '../recording/seal.ts'
import { contentOfTrial, redactTrial, type Trial } from '../recording/trial-file.ts'
import type { Redact } from '../system/redact/redact.ts'

const digestOf = (trial: Trial): string => contentDigest(contentOfTrial(trial))

/**
 * The trials that have no seal, and are not the base's, as it stored them or as `replayer redact` leaves them.
 * Anyone could have written those. A case's first import is no worse for that: an import proves nothing either.
 */
export function unvouched(trials: readonly Trial[], base: readonly Trial[], redact: Redact): Trial[] {
  return trials.filter((trial, index) => {
    if (!trial.stored || trial.stored.seal || (!base.length && trial.source.kind === 'import')) return false
    // Dropping a failed trial changes a recording too.
    const old = trials.length < base.length ? undefined : base[index]
    const now = digestOf(trial)
    return !old || (digestOf(old) !== now && digestOf(redactTrial(old, redact)) !== now)
  })
}
