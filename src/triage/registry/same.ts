import { foldCharacters } from '../../system/text/fold.ts'
import type { Finding } from '../finding.ts'
import type { Entry } from './entries.ts'

export const fingerprintsOf = ({ fingerprint, aliases = [] }: Finding): string[] => [fingerprint, ...aliases]

export const lookupsOf = (finding: Finding): string[] => [...fingerprintsOf(finding), ...(finding.formerly ?? [])]

export const fingerprintsIn = ({ fingerprint, also_matches }: Entry): string[] =>
  fingerprint ? [fingerprint, ...also_matches] : also_matches

const titleKey = (title: string): string =>
  foldCharacters(title)
    .replace(/[\s.。!]+$/, '')
    .trim()

/** Finds the entries that stand for a fault: by a fingerprint, or by the same title, whoever wrote it. */
export class SameIssues {
  readonly #byFingerprint = new Map<string, Entry[]>()
  readonly #byTitle = new Map<string, Entry[]>()

  constructor(entries: readonly Entry[]) {
    for (const entry of entries) if (entry.id) this.add(entry)
  }

  add(entry: Entry): void {
    const file = (index: Map<string, Entry[]>, key: string): void => {
      if (key && !index.get(key)?.push(entry)) index.set(key, [entry])
    }
    for (const fingerprint of fingerprintsIn(entry)) file(this.#byFingerprint, fingerprint)
    file(this.#byTitle, titleKey(entry.title))
  }

  /** Those with a fingerprint come first. */
  find(fingerprints: readonly string[], titles: readonly string[]): Entry[] {
    return [
      ...new Set([
        ...fingerprints.flatMap((fingerprint) => this.#byFingerprint.get(fingerprint) ?? []),
        ...titles.flatMap((title) => this.#byTitle.get(titleKey(title)) ?? []),
      ]),
    ]
  }
}
