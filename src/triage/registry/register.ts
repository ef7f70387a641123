import { statOf } from '../../system/files/walk.ts'
import { createFile } from '../../system/files/write.ts'
import { groupBy } from '../../system/group.ts'
import { byText } from '../../system/text/compare.ts'
import { printable } from '../../system/text/escape.ts'
import { oneLine } from '../../system/text/shorten.ts'
import type { Sighting } from '../finding.ts'
import { type Entry, editRegistry, planFile } from './entries.ts'
import { freeIds } from './ids.ts'
import { planPathOf, renderPlan } from './plan.ts'
import { IssueIndex } from './similar.ts'

const FIXED = /^(fixed|closed|resolved|done)\b/i

const asText = (text: string, most: number): string => oneLine(printable(text), most)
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

function newEntry(id: string, group: readonly Sighting[], index: IssueIndex): Entry {
  const { finding, affects, workspace } = leadOf(group)
  const entry: Entry = {
    id,
    title: asText(finding.title, 240),
    type: finding.type,
    severity: finding.severity,
    status: 'open',
    affects: affects.map(({ skill, file }) => ({ skill: asText(skill, 200), file: asText(file, 1000) })),
    description: asText(finding.description, 2000),
    ...(finding.plan && { fix_plan: planPathOf(id) }),
    found_in: [...new Set(group.map((sighting) => sighting.case))],
    fingerprint: finding.fingerprint,
    seen_in: [...new Set(group.map(({ seenIn }) => seenIn))],
    ...(workspace && { workspace: asText(workspace, 1000) }),
    possible_duplicates: [],
  }
  entry.possible_duplicates = index.possibleDuplicates(entry)
  index.add(entry)
  return entry
}

/** A merge can leave one fault with several entries. The one that people work on gets the sightings. */
function recur(twins: readonly Entry[], group: readonly Sighting[]): Entry {
  const rank = ({ status, github_issue }: Entry): number => (/^dup/i.test(status ?? '') ? 2 : Number(!github_issue))
  const entry = twins.reduce((best, next) => (rank(next) < rank(best) ? next : best))
  const seen = new Set(twins.flatMap(({ seen_in }) => seen_in))
  // An entry with no `seen_in` cannot tell old from new, so the cases that it already names count as old.
  const isNew = (sighting: Sighting): boolean =>
    seen.size ? !seen.has(sighting.seenIn) : !entry.found_in.includes(sighting.case)
  const news = group.filter(isNew)
  if (news.length && FIXED.test(entry.status ?? '')) entry.status = 'open'
  if (news.some(({ finding }) => finding.plan)) entry.fix_plan ??= planPathOf(entry.id)
  const [cases, recordings] = [group.map((sighting) => sighting.case), group.map(({ seenIn }) => seenIn)]
  entry.found_in = union(entry.found_in, cases)
  entry.seen_in = union(entry.seen_in, recordings)
  return entry
}

/** Plans follow the registry, and a missing one is written whenever its fault is seen, so a kill in between heals. */
function writePlan(root: string, entry: Entry, lead: Sighting): void {
  if (!lead.finding.plan || entry.fix_plan !== planPathOf(entry.id)) return
  const file = planFile(root, entry)
  if (file && !statOf(file)) createFile(file, renderPlan(entry, lead))
}

/** Enters sightings in issues.yaml, one entry for each fault. Returns the issue ID of each fingerprint. */
export async function register(root: string, sightings: readonly Sighting[]): Promise<Map<string, string>> {
  if (!sightings.length) return new Map()
  const groups = groupBy(inOrder(sightings), ({ finding }) => finding.fingerprint)
  const entered = new Map<string, { entry: Entry; lead: Sighting }>()
  await editRegistry(root, (entries) => {
    const known = groupBy(entries, ({ id, fingerprint }) => (id ? fingerprint : undefined))
    const ids = freeIds(root, entries)
    let index: IssueIndex | undefined
    for (const [fingerprint, group] of groups) {
      const twins = known.get(fingerprint)
      if (twins) entered.set(fingerprint, { entry: recur(twins, group), lead: leadOf(group) })
      else {
        index ??= new IssueIndex(entries)
        const entry = newEntry(ids.next().value, group, index)
        entries.push(entry)
        entered.set(fingerprint, { entry, lead: leadOf(group) })
      }
    }
  })
  for (const { entry, lead } of entered.values()) writePlan(root, entry, lead)
  return new Map([...entered].map(([fingerprint, { entry }]) => [fingerprint, entry.id]))
}
