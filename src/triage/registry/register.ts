import { statOf } from '../../system/files/walk.ts'
import { createFile } from '../../system/files/write.ts'
import { groupBy } from '../../system/group.ts'
import { byText } from '../../system/text/compare.ts'
import { printable } from '../../system/text/escape.ts'
import { oneLine } from '../../system/text/shorten.ts'
import type { Sighting } from '../finding.ts'
import { type Entry, editRegistry, planFile, readRegistry } from './entries.ts'
import { freeIds } from './ids.ts'
import { planPathOf, renderPlan } from './plan.ts'
import { fingerprintsIn, fingerprintsOf, lookupsOf, SameIssues } from './same.ts'
import { IssueIndex } from './similar.ts'
import { isRepeated, noteSlips, type Slip } from './slips.ts'

const FIXED = /^(fixed|closed|resolved|done)\b/i

const asText = (text: string, most: number): string => oneLine(printable(text), most)
const titleOf = ({ finding }: Sighting): string => asText(finding.title, 240)
const fingerprintsAmong = (group: readonly Sighting[]): string[] => [
  ...new Set(group.flatMap(({ finding }) => fingerprintsOf(finding))),
]
const lookupsAmong = (group: readonly Sighting[]): string[] => group.flatMap(({ finding }) => lookupsOf(finding))
const union = (old: readonly string[], more: readonly string[]): string[] => {
  const held = new Set(old)
  return [...old, ...new Set(more.filter((value) => !held.has(value)))]
}

/** By case, and within one by severity and then by content, so that IDs never depend on what finished first. */
function inOrder(sightings: readonly Sighting[]): Sighting[] {
  const keyOf = (sighting: Sighting): string => {
    const { severity, title } = sighting.finding
    return [sighting.case, severity, title, sighting.seenIn, JSON.stringify(sighting)].join('\0')
  }
  const keyed = sightings.map((sighting) => ({ sighting, key: keyOf(sighting) }))
  return keyed.sort((a, b) => byText(a.key, b.key)).map(({ sighting }) => sighting)
}

/** The sighting that describes a fault: the first of the gravest, and one with a plan if there is any. */
function leadOf(group: readonly Sighting[]): Sighting {
  const rank = ({ finding }: Sighting): string => `${Number(!finding.plan)}${finding.severity}`
  return group.reduce((lead, next) => (rank(next) < rank(lead) ? next : lead))
}

function newEntry(id: string, group: readonly Sighting[], slips: readonly Slip[], index: IssueIndex): Entry {
  const lead = leadOf(group)
  const { finding, affects, workspace } = lead
  const entry: Entry = {
    id,
    title: titleOf(lead),
    type: finding.type,
    severity: finding.severity,
    status: 'open',
    affects: affects.map(({ skill, file }) => ({ skill: asText(skill, 200), file: asText(file, 1000) })),
    description: asText(finding.description, 2000),
    ...(finding.plan && { fix_plan: planPathOf(id) }),
    found_in: [...new Set([...slips, ...group].map((sighting) => sighting.case))],
    fingerprint: finding.fingerprint,
    also_matches: fingerprintsAmong(group).filter((other) => other !== finding.fingerprint),
    seen_in: [...new Set([...slips.map(({ seen_in }) => seen_in), ...group.map(({ seenIn }) => seenIn)])],
    ...(workspace && { workspace: asText(workspace, 1000) }),
    possible_duplicates: [],
  }
  entry.possible_duplicates = index.possibleDuplicates(entry)
  index.add(entry)
  return entry
}

/** A merge or a person can leave one fault with several entries. The one that people work on gets the sightings. */
function workedOn(twins: readonly Entry[]): Entry {
  const rank = ({ status, github_issue }: Entry): number => (/^dup/i.test(status ?? '') ? 2 : Number(!github_issue))
  return twins.reduce((best, next) => (rank(next) < rank(best) ? next : best))
}

/** Tells the sightings that the entries did not hold before this run. */
function newsTo(twins: readonly Entry[], before: (entry: Entry) => Entry): (sighting: Sighting) => boolean {
  const seen = new Set(twins.flatMap((twin) => before(twin).seen_in))
  const cases = before(workedOn(twins)).found_in
  // An entry with no `seen_in` cannot tell old from new, so the cases that it already names count as old.
  return (sighting) => (seen.size ? !seen.has(sighting.seenIn) : !cases.includes(sighting.case))
}

function recur(twins: readonly Entry[], group: readonly Sighting[], news: readonly Sighting[]): Entry {
  const entry = workedOn(twins)
  if (news.length && FIXED.test(entry.status ?? '')) entry.status = 'open'
  if (news.some(({ finding }) => finding.plan)) entry.fix_plan ??= planPathOf(entry.id)
  const [cases, recordings] = [group.map((sighting) => sighting.case), group.map(({ seenIn }) => seenIn)]
  entry.found_in = union(entry.found_in, cases)
  entry.seen_in = union(entry.seen_in, recordings)
  // These keep the match when a title is reworded. `fingerprint` stays as it is, since a filed ticket is marked by it.
  const held = new Set(twins.flatMap(fingerprintsIn))
  const unheld = fingerprintsAmong(group).filter((fingerprint) => !held.has(fingerprint))
  const isByTitle = !lookupsAmong(group).some((fingerprint) => held.has(fingerprint))
  if (news.length || isByTitle) entry.also_matches = union(entry.also_matches, unheld)
  return entry
}

/** Plans follow the registry, and a missing one is written whenever its fault is seen, so a kill in between heals. */
function writePlan(root: string, entry: Entry, lead: Sighting): void {
  if (!lead.finding.plan || entry.fix_plan !== planPathOf(entry.id)) return
  const file = planFile(root, entry)
  if (file && !statOf(file)) createFile(file, renderPlan(entry, lead))
}

const twinsOf = (same: SameIssues, group: readonly Sighting[]): Entry[] =>
  same.find(lookupsAmong(group), group.map(titleOf))

/** The faults that only slips show, and that have no entry. */
function unlistedSlips(root: string, groups: readonly Sighting[][]): Sighting[][] {
  const slips = groups.filter((group) => group.every(({ finding }) => finding.isSlip))
  const same = new SameIssues(slips.length ? readRegistry(root) : [])
  return slips.filter((group) => !twinsOf(same, group).length)
}

/**
 * Enters sightings in issues.yaml, one entry for each fault. Returns the issue ID of each fingerprint. A slip that
 * only one case has shown gets none.
 */
export async function register(root: string, sightings: readonly Sighting[]): Promise<Map<string, string>> {
  if (!sightings.length) return new Map()
  const groups = groupBy(inOrder(sightings), ({ finding }) => finding.fingerprint)
  const unlisted = unlistedSlips(root, [...groups.values()])
  const noted = await noteSlips(root, unlisted.flat())
  const slipsOf = (group: readonly Sighting[]): Slip[] =>
    fingerprintsAmong(group).flatMap((fingerprint) => noted.get(fingerprint) ?? [])
  for (const group of unlisted) {
    if (!isRepeated(slipsOf(group))) groups.delete(leadOf(group).finding.fingerprint)
  }
  if (!groups.size) return new Map()
  const entered = new Map<string, { entry: Entry; lead: Sighting }>()
  await editRegistry(root, (entries) => {
    const same = new SameIssues(entries)
    const before = new Map(entries.map((entry) => [entry, { ...entry }]))
    const ids = freeIds(root, entries)
    let index: IssueIndex | undefined
    for (const [fingerprint, group] of groups) {
      const twins = twinsOf(same, group)
      let entry: Entry
      if (twins.length) {
        const isNew = newsTo(twins, (twin) => before.get(twin) ?? twin)
        entry = recur(twins, group, group.filter(isNew))
      } else {
        index ??= new IssueIndex(entries)
        entry = newEntry(ids.next().value, group, slipsOf(group), index)
        entries.push(entry)
      }
      same.add(entry)
      entered.set(fingerprint, { entry, lead: leadOf(group) })
    }
  })
  for (const { entry, lead } of entered.values()) writePlan(root, entry, lead)
  return new Map([...entered].map(([fingerprint, { entry }]) => [fingerprint, entry.id]))
}
