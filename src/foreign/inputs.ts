import { isUtf8 } from 'node:buffer'
import path from 'node:path'
import { readBytes } from '../system/files/read.ts'
import { filesBelow, isCredential, isFolder, isWithin, relativeTo, statOf } from '../system/files/walk.ts'
import type { Redact } from '../system/redact/redact.ts'
import { decodeLoosely } from '../system/text/encoding.ts'
import { type ForeignCase, type Loss, needed } from './foreign-case.ts'
import { placeIn } from './source-files.ts'

export interface Input {
  bytes: Buffer
  isProgram: boolean
}

/** The files in which any of the formats, or this product, keeps what is graded, and the names that people give theirs. */
const ANSWERS =
  /(?:^|\/)(?:(?:evals|eval_metadata|grading)\.json|(?:test_)?case\.yaml|graders|(?:expected(?:[_-]\w+)?|answers?(?:[_-]key)?|solutions?|ground[_-]?truth)(?:\.\w+)?)(?:\/|$)/i

/** A case's inputs by their names below inputs/, and each that was left out or changed. */
export function gatherInputs(
  { home, inputs, answers = [] }: ForeignCase,
  redact: Redact,
): { files: Map<string, Input>; losses: Loss[] } {
  const files = new Map<string, Input>()
  const lost = new Set<string>()
  const answerPlaces = answers
    .map((name) => path.resolve(home, name))
    .flatMap((file) => (statOf(file) && placeIn(home, file)) || [])

  function objection(file: string): string | undefined {
    if (!isWithin(home, file)) return 'is outside the source'
    if (!statOf(file)) return 'does not exist'
    const place = placeIn(home, file)
    if (place === undefined) return 'is a link out of the source'
    const names = [relativeTo(home, file), place]
    if (names.some((name) => redact(name) !== name)) return 'has a secret in its name'
    if (names.some(isCredential)) return 'may hold credentials'
    const isAnswer = names.some((name) => ANSWERS.test(name)) || answerPlaces.some((one) => isWithin(one, place))
    return isAnswer ? 'may hold the answers' : undefined
  }

  function isRefused(file: string, name: string): boolean {
    const why = objection(file)
    if (why) lost.add(`the input ${name}, which ${why}`)
    return why !== undefined
  }

  function take(file: string): void {
    const [name, stat] = [relativeTo(home, file), statOf(file)]
    const bytes = stat?.isFile() ? readBytes(file) : undefined
    if (!stat || !bytes) return void lost.add(`the input ${name}, which is not a file`)
    const text = decodeLoosely(bytes)
    const safe = redact(text)
    const isProgram = (stat.mode & 0o100) !== 0
    if (safe === text) return void files.set(name, { bytes, isProgram })
    // Cutting a secret out of anything but plain text would break the file.
    if (!isUtf8(bytes)) return void lost.add(`the input ${name}, which holds a secret`)
    files.set(name, { bytes: Buffer.from(safe), isProgram })
    lost.add(`a secret in inputs/${name}, now [REDACTED]`)
  }

  for (const given of inputs) {
    const start = path.resolve(home, given)
    if (isRefused(start, given)) continue
    if (!isFolder(start)) {
      take(start)
      continue
    }
    const below = (name: string): string => path.join(start, name)
    const names = filesBelow(start, (name) => isRefused(below(name), relativeTo(home, below(name))))
    for (const name of names) take(below(name))
    if (!names.length) lost.add(`the input ${given}, a folder with nothing to copy`)
  }
  return { files, losses: [...lost].map(needed) }
}
