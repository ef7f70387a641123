/** What a judge says of one prose item. */
export interface Verdict {
  result: 'met' | 'unmet' | 'undecided'
  /** The agent's own words that the verdict rests on. Code has found them in the transcript. */
  quote?: string
  /** One sentence on why. */
  reason: string
}
