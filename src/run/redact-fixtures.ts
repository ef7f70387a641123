import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { Case } from '../config/cases.ts'
import { judgedDigests } from '../judge/verdict-file.ts'
import { ASIDES, asideOf, readAside } from '../recording/aside.ts'
import { readAlone, readRecording, recordingFiles } from '../recording/recording.ts'
import { removalsBetween } from '../recording/removals.ts'
import { swapFixtures } from '../recording/swap.ts'
import { redactTrial, type Trial, trialId } from '../recording/trial-file.ts'
import { ReplayerError } from '../system/errors.ts'
import { readVersioned, versionedJson } from '../system/files/versioned-json.ts'
import { namesIn, statOf } from '../system/files/walk.ts'
import type { Redact } from '../system/redact/redact.ts'
import type { Transcript } from '../transcript/transcript.ts'

/** What today's redaction makes of a case's fixtures. Nothing is written until `write` is called. */
export interface Redaction {
  /** The files that change. */
  names: string[]
  /** Removes the same from any text that was taken from the case's transcripts. */
  scrub: Redact
  /** Each trial's new ID, by its old one. */
  trialIds: Map<string, string>
  transcripts: [old: Transcript, now: Transcript][]
  write(): void
}

const REMEDY = 'Restore it from git, then run again.'
/** These say what a verdict belongs to. An item's text stays as the rubric has it. */
const KEYS = new Set(['item', 'judge', 'result', 'kinds', 'by', 'basis'])
const ANY_FIELDS = { version: 1, schema: z.looseObject({}) }

function rekeyed(value: unknown, scrub: Redact, digests: ReadonlyMap<string, string>, key = ''): unknown {
  if (KEYS.has(key)) return value
  if (typeof value === 'string') return key === 'transcript' ? (digests.get(value) ?? value) : scrub(value)
  if (Array.isArray(value)) return value.map((element) => rekeyed(element, scrub, digests))
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, rekeyed(field, scrub, digests, name)]))
}

function stampOf(folder: string): string {
  const names = namesIn(folder).filter((name) => name.endsWith('.json'))
  return names.map((name) => `${name} ${statOf(path.join(folder, name))?.ctimeMs}`).join()
}

/** Pins stay, and so does each flaw of a seal, or the lack of one: a trial is as fresh afterwards as it was before. */
export function planRedaction(testCase: Case, redact: Redact): Redaction {
  const { fixtures } = testCase
  const trials = readRecording(testCase)
  const stamp = stampOf(fixtures)
  const asides = ASIDES.map((aside) => {
    const [place, old] = [asideOf(testCase, aside), readAside(testCase, aside)]
    return { aside, place, old, now: old.map((trial) => redactTrial(trial, redact)), stamp: stampOf(place.fixtures) }
  })
  const incidents = namesIn(fixtures).filter((name) => /^incident(-\w+)?\.json$/.test(name))
  const recordings = [
    { old: trials, names: [] },
    ...incidents.map((name) => ({ old: [readAlone(path.join(fixtures, name), REMEDY) ?? []].flat(), names: [name] })),
  ].map((one) => ({ ...one, now: one.old.map((trial) => redactTrial(trial, redact)) }))
  const all = [...recordings, ...asides]
  const [before, after] = [all.flatMap(({ old }) => old), all.flatMap(({ now }) => now)]
  const renamed = (keysOf: (trial: Trial) => string[]): Map<string, string> => {
    const keys = after.flatMap(keysOf)
    return new Map(before.flatMap(keysOf).map((key, index) => [key, keys[index] ?? key]))
  }
  const digests = renamed(({ transcript }) => judgedDigests(transcript))
  const scrub = removalsBetween(before, after, redact)
  const files = recordings.flatMap(({ old, now, names }) =>
    isDeepStrictEqual(old, now) ? [] : recordingFiles(testCase, now, ...names),
  )
  for (const name of ['verdicts.json', 'overrides.json', 'suggestions.json']) {
    const old = readVersioned(path.join(fixtures, name), ANY_FIELDS, REMEDY)
    const now = rekeyed(old, scrub, digests)
    if (!isDeepStrictEqual(old, now)) files.push([name, versionedJson(ANY_FIELDS, Object(now))])
  }
  const changedAsides = asides.filter(({ old, now }) => !isDeepStrictEqual(old, now))
  const requireUnchanged = (folder: string, then: string) => (): void => {
    if (stampOf(folder) !== then)
      throw new ReplayerError(`Another run wrote to fixtures/${testCase.id}/ meanwhile, so it is untouched. Run again.`)
  }
  return {
    names: [...files.map(([name]) => name), ...changedAsides.map(({ aside }) => aside)],
    scrub,
    trialIds: renamed((trial) => [trialId(trial)]),
    transcripts: before.map(({ transcript }, index) => [transcript, after[index]?.transcript ?? transcript]),
    write(): void {
      if (files.length) swapFixtures(fixtures, files, requireUnchanged(fixtures, stamp))
      for (const { place, now, stamp: then } of changedAsides)
        swapFixtures(place.fixtures, recordingFiles(place, now), requireUnchanged(place.fixtures, then))
    },
  }
}
