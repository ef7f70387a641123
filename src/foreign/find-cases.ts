import path from 'node:path'
import { caseIdProblem } from '../config/cases.ts'
import { messageOf, ReplayerError } from '../system/errors.ts'
import { digest } from '../system/files/hash.ts'
import { shown } from '../system/files/read.ts'
import { filesBelow, isFolder, placesAbove, relativeTo, statOf } from '../system/files/walk.ts'
import type { Redact } from '../system/redact/redact.ts'
import type { CaseFormat, ForeignCase } from './foreign-case.ts'
import { holmes } from './formats/holmes.ts'
import { pluginEval } from './formats/plugin-eval.ts'
import { skillCreator } from './formats/skill-creator.ts'
import { placeIn } from './source-files.ts'

const FORMATS: CaseFormat[] = [skillCreator, holmes, pluginEval]

export interface FoundCase extends ForeignCase {
  id: string
  format: string
  /** The file that defines it, from the folder above the one that was searched. It names no place on this machine. */
  source: string
}

interface Source {
  file: string
  format: CaseFormat
}

function sourceAt(file: string, isNamed: boolean): Source[] {
  const format = FORMATS.find((one) => one.defines(file, isNamed))
  return format ? [{ file, format }] : []
}

function sourcesBelow(root: string, passedOver: string[]): Source[] {
  const skip = (name: string): boolean => {
    const file = path.join(root, name)
    if (path.basename(name) === '.replayer') return true
    const leaves = isFolder(file) && placeIn(root, file) === undefined
    if (leaves) passedOver.push(`${shown(file)} is a link out of ${shown(root)}. To import it, name it.`)
    return leaves
  }
  const all = filesBelow(root, skip).flatMap((name) => sourceAt(path.join(root, name), false))
  const owners = new Map(all.filter(({ format }) => format.ownsFolder).map((one) => [path.dirname(one.file), one]))
  // What lies below a case is its data, even where that is another case.
  const seen = new Set<string | undefined>()
  return all.filter((one) => {
    const [own = '', ...above] = placesAbove(path.dirname(one.file))
    const place = placeIn(root, one.file) ?? one.file
    if (one.format.ownsFolder && owners.get(own)?.format === one.format && owners.get(own) !== one) return false
    if (above.some((folder) => owners.has(folder))) {
      passedOver.push(`${shown(one.file)} lies inside another case. To import it, name it.`)
      return false
    }
    return !seen.has(place) && seen.add(place)
  })
}

function idFrom(name: string): string {
  const words = name.normalize('NFC').replace(/[^\p{L}\p{M}\p{N}_.]+/gu, '-')
  let id = words.slice(0, 150)
  while (Buffer.byteLength(id) > 150 || /\p{Cs}$/u.test(id)) id = id.slice(0, -1)
  id = id.replace(/^[.-]+|[.-]+$/g, '')
  return caseIdProblem(id) ? `case-${id || digest(name).slice(0, 6)}` : id
}

/** All who share an ID get a suffix, so that none takes the plain one from another. macOS and Windows ignore case. */
function withUniqueIds(cases: FoundCase[]): FoundCase[] {
  const counts = new Map<string, number>()
  for (const { id } of cases) counts.set(id.toLowerCase(), (counts.get(id.toLowerCase()) ?? 0) + 1)
  const taken = new Set(counts.keys())
  return cases.map((one) => {
    if (counts.get(one.id.toLowerCase()) === 1) return one
    let [id, suffix] = [one.id, one.source.replace(/^[^/]*\//, '')]
    while (taken.has(id.toLowerCase())) {
      suffix = digest(suffix)
      id = `${one.id}-${suffix.slice(0, 6)}`
    }
    taken.add(id.toLowerCase())
    return { ...one, id }
  })
}

function readSource({ file, format }: Source): (ForeignCase | Error)[] {
  try {
    return format.read(file)
  } catch (error) {
    return [new Error(error instanceof ReplayerError ? error.message : `${shown(file)}: ${messageOf(error)}`)]
  }
}

/** Every case in a file or below a folder, why others cannot be read, and what was not searched. */
export function findCases(
  location: string,
  redact: Redact,
): { cases: FoundCase[]; faults: string[]; passedOver: string[] } {
  if (!statOf(location)) throw new ReplayerError(`${shown(location)} does not exist. Check the path.`)
  const passedOver: string[] = []
  const sources = isFolder(location) ? sourcesBelow(location, passedOver) : sourceAt(location, true)
  if (!sources.length) {
    const remedy =
      passedOver[0] ??
      "Name skill-creator's evals.json, HolmesGPT's test_case.yaml, a plugin eval's case.yaml or prompt.md, or a folder above them."
    throw new ReplayerError(`${shown(location)} holds no case to import. ${remedy}`)
  }
  const above = path.dirname(isFolder(location) ? location : path.dirname(location))
  const cases: FoundCase[] = []
  const faults: string[] = []
  for (const source of sources) {
    for (const one of readSource(source)) {
      if (one instanceof Error) faults.push(one.message)
      else if (!one.prompt.trim()) faults.push(`${shown(source.file)}: ${one.name} has no prompt. Give it one.`)
      else {
        const id = idFrom(redact(one.name))
        cases.push({ ...one, id, format: source.format.name, source: relativeTo(above, source.file) })
      }
    }
  }
  return { cases: withUniqueIds(cases), faults, passedOver }
}
