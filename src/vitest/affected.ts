import fs from 'node:fs'
import path from 'node:path'
import { caseListPath } from '../config/case-list.ts'
import { type Case, caseIds, caseOf } from '../config/cases.ts'
import { SETTINGS_FILE } from '../config/project.ts'
import { salvageRecording } from '../recording/recording.ts'
import { DEFAULT_SKILLS } from '../recording/skills.ts'
import { findTargetFiles, isCode, locationOf } from '../recording/target-files.ts'
import { openProject } from '../run/open-project.ts'
import { isLitter, isWithin, namesIn, relativeTo } from '../system/files/walk.ts'
import { targetWords } from '../target/target-types.ts'

/** Undefined where the settings cannot be read. */
function readableCases(root: string): Case[] | undefined {
  try {
    const project = openProject(root)
    return caseIds(root).map((id) => caseOf(project, id))
  } catch {
    return undefined
  }
}

/** A path with the links above it resolved, as git names it. It need not exist. */
function behindLinks(file: string): string {
  const folder = path.dirname(file)
  if (folder === file) return file
  return path.join(fs.existsSync(folder) ? fs.realpathSync(folder) : behindLinks(folder), path.basename(file))
}

/** A location, and all that the links in it lead to. A dangling link counts: its target may just have been deleted. */
function placesOf(location: string): string[] {
  const places = new Set([location, behindLinks(location)])
  const visit = (file: string): void => {
    try {
      const stat = fs.lstatSync(file, { throwIfNoEntry: false })
      if (stat?.isSymbolicLink()) places.add(behindLinks(path.resolve(path.dirname(file), fs.readlinkSync(file))))
      if (!stat?.isDirectory()) return
      for (const name of namesIn(file)) if (!isLitter(name)) visit(path.join(file, name))
    } catch {
      // What cannot be read is the run's to report.
    }
  }
  // A set also visits what is added to it meanwhile, and each only once.
  for (const place of places) visit(behindLinks(place))
  return [...places]
}

function skillPaths(root: string, { settings }: Case): string[] {
  return (settings.skills ?? DEFAULT_SKILLS).map((entry) => path.resolve(root, entry))
}

/** Gives the files and folders that a case's target names today. Most cases share one target. */
function targetPathFinder(root: string): (testCase: Case) => string[] {
  const found = new Map<string, string[]>()
  return ({ settings }) => {
    const words = targetWords(settings)
    const key = JSON.stringify(words)
    const paths =
      found.get(key) ?? (words.length ? findTargetFiles(root, words).names : []).map((name) => locationOf(root, name))
    found.set(key, paths)
    return paths
  }
}

function pinnedTargetPaths(root: string, testCase: Case): string[] {
  if (!targetWords(testCase.settings).length) return []
  const names = salvageRecording(testCase).flatMap(({ pins }) => Object.keys(pins.targetFiles ?? {}))
  return names.map((name) => locationOf(root, name))
}

/** Skill paths, the target's files, and what their links lead to may lie outside the project, where nothing else would watch them. */
export function watchedPaths(root: string): string[] {
  const targetPaths = targetPathFinder(root)
  const locations = new Set(readableCases(root)?.flatMap((one) => [...skillPaths(root, one), ...targetPaths(one)]))
  return [...new Set([...locations].flatMap(placesOf))]
}

/**
 * The cases whose result may change with these files, which may have been edited, added or deleted.
 * Where the settings cannot be read that is all of them, so that a run says why.
 * Where the agent `isRunning`, a file that its command names may be its own output, so only its code counts.
 */
export function casesAffectedBy(root: string, changed: readonly string[], isRunning = false): string[] {
  const files = [...new Set(changed.flatMap((file) => [file, behindLinks(file)]))]
  const touched = new Map<string, boolean>()
  const isTouched = (location: string): boolean => {
    // A change to a submodule is named by its folder, which may lie above the location.
    const overlaps = (place: string): boolean => files.some((file) => isWithin(place, file) || isWithin(file, place))
    const answer = touched.get(location) ?? placesOf(location).some(overlaps)
    touched.set(location, answer)
    return answer
  }
  const cases = readableCases(root)
  if (!cases || [path.join(root, SETTINGS_FILE), caseListPath(root)].some(isTouched)) return caseIds(root)
  const owned = /^(?:fixtures\/([^/]+)(?:\/|$)|cases\/([^/]+)(?:$|\/(?:expected\.md$|prompt\.md$|inputs(?:\/|$))))/
  const owners = new Set(files.flatMap((file) => owned.exec(relativeTo(root, file))?.slice(1) ?? []))
  const linkedFrom = ({ folder }: Case): string[] =>
    ['expected.md', 'prompt.md', 'inputs'].flatMap((name) => placesOf(path.join(folder, name)).slice(1))
  const targetPaths = targetPathFinder(root)
  // Only a recording still knows of a file that is gone, or of a script that package.json has lost.
  const mayBeLost = files.some((file) => !fs.existsSync(file) || path.basename(file) === 'package.json')
  const isTargetTouched = (testCase: Case): boolean =>
    (!isRunning || files.some(isCode)) &&
    (targetPaths(testCase).some(isTouched) || (mayBeLost && pinnedTargetPaths(root, testCase).some(isTouched)))
  const affected = (testCase: Case): boolean =>
    owners.has(testCase.id) ||
    skillPaths(root, testCase).some(isTouched) ||
    linkedFrom(testCase).some(isTouched) ||
    isTargetTouched(testCase)
  return cases.filter(affected).map(({ id }) => id)
}
