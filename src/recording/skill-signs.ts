import path from 'node:path'
import { readSkillHeader, type Skill, type SkillSet } from './skills.ts'
import { contentOf } from './tracked-files.ts'

/** Lines are looked up by this many of their first characters. */
const WINDOW = 12
/** With fewer bytes, only a whole sentence is taken for a skill's own words. */
const TELLING_BYTES = 24
const SIEVE_BITS = 20
/** Within WINDOW such shifts a character leaves the sieve's bits, so the hash rolls with no subtraction. */
const SHIFT = 2
const MASK = (1 << SIEVE_BITS) - 1

const roll = (hash: number, code: number): number => ((hash << SHIFT) ^ Math.imul(code, 40_503)) & MASK

/** One byte for each character. A loop over a string slows down once it has met strings of several kinds. */
const lowBytes = (text: string): Buffer => Buffer.from(text, 'latin1')

/** The lines and sentences of a text that are long enough to tell it by. Quotes part them too, since JSON escapes those. */
function tellingLines(text: string): string[] {
  return text
    .split(/[\n"\\]|(?<=[.!?])\s+|(?<=[。！？])/)
    .map((line) => line.replace(/^[\s>#*+-]*(?:\d+[.)]\s+)?/, '').trimEnd())
    .filter((line) => line.length >= WINDOW && /\p{L}{2}/u.test(line))
    .filter((line) => Buffer.byteLength(line) >= TELLING_BYTES || /\s.*[.!?]$/.test(line))
}

const withSlashes = (text: string): string => (text.includes('\\') ? text.replace(/\\+/g, '/') : text)

/** Whether text holds a path as a whole, and not as a part of a longer name. */
function holdsPath(text: string, name: string, after = /^(?![\w-])/): boolean {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    const end = at + name.length
    if (!/[\w-]/.test(text.charAt(at - 1)) && after.test(text.slice(end, end + 70))) return true
  }
  return false
}

const made = new WeakMap<SkillSet, SkillSigns>()

/** Finds the paths and the text of a set's skills in what an agent sent or got. */
export class SkillSigns {
  readonly #skills: readonly Skill[]
  readonly #paths: { skill: Skill; paths: string[] }[] = []
  /** Matches wherever one of those paths could be. Most output has none, and is passed over at once. */
  readonly #pathStart: RegExp
  readonly #lines = new Map<string, Map<string, Skill[]>>()
  readonly #sieve = new Uint8Array(MASK + 1)
  readonly #homes: string[]

  static of(set: SkillSet): SkillSigns {
    const signs = made.get(set) ?? new SkillSigns(set)
    made.set(set, signs)
    return signs
  }

  private constructor({ root, skills, files }: SkillSet) {
    this.#skills = skills
    this.#homes = [...new Set(skills.map(({ folder }) => path.posix.basename(path.posix.dirname(folder))))]
    const names = skills.map(({ folder }) => path.posix.basename(folder).replace(/[^\w-]/g, '[^]')).join('|')
    this.#pathStart = new RegExp(`/(?:${names})|(?:${names})/`)
    for (const skill of skills) {
      const own = files.filter((file) => file.skill?.folder === skill.folder).map((file) => file.path)
      const name = path.posix.basename(skill.folder)
      const paths = own.map((file) => name + file.slice(skill.folder.length))
      this.#paths.push({ skill, paths: skill.folder === name ? paths : [skill.folder, ...paths] })
      for (const file of own) {
        const content = contentOf(path.resolve(root, file))
        if (typeof content !== 'string') continue
        // Every agent is shown the name and description.
        const text = (file === skill.guide ? readSkillHeader(content)?.body : undefined) ?? content
        for (const line of new Set(tellingLines(text))) this.#add(line, skill)
      }
    }
  }

  #add(line: string, skill: Skill): void {
    const start = line.slice(0, WINDOW)
    this.#sieve[lowBytes(start).reduce(roll, 0)] = 1
    const lines = this.#lines.get(start) ?? new Map<string, Skill[]>()
    this.#lines.set(start, lines.set(line, [...(lines.get(line) ?? []), skill]))
  }

  /** The skills that a call's arguments may lead into. The agent may keep them anywhere, so a folder's own name is enough. */
  foldersIn(args: string): Skill[] {
    const text = withSlashes(args)
    return this.#skills.filter(
      ({ folder }) => holdsPath(text, folder) || holdsPath(text, path.posix.basename(folder), /^\//),
    )
  }

  /** Whether a call's arguments lead to the skills as a whole: to the folder that holds them, or to any SKILL.md. */
  areReachedBy(args: string): boolean {
    const text = withSlashes(args)
    const ends = /^\/?(?:$|[\s"';|&)*?[{$])/
    return text.includes('SKILL.md') || this.#homes.some((home) => home !== '.' && holdsPath(text, home, ends))
  }

  /** Whether a call's arguments pick skills by a wildcard. */
  areGlobbedBy(args: string): boolean {
    const text = withSlashes(args)
    return this.#homes.some((home) => holdsPath(text, home, /^\/[\w-]*[*?[{$]/))
  }

  /** Whether output is only names, as `ls` prints them, or a search's word that it found nothing. */
  isListing(output: string): boolean {
    const isPlain = /^(?:|\S*[./:]\S*|total \d+|[-dl][-rwxst]{9}.*|(?:No|Found \d+) (?:match|file|result).{0,60})$/
    const isSkill = (name: string): boolean => this.#skills.some(({ folder }) => path.posix.basename(folder) === name)
    return output.split('\n').every((line) => isPlain.test(line.trim()) || isSkill(line.trim()))
  }

  /** The skills whose folder, or one of whose files, a text shows. */
  pathsIn(output: string): Skill[] {
    const text = withSlashes(output)
    if (!this.#pathStart.test(text)) return []
    return this.#paths.filter(({ paths }) => paths.some((one) => holdsPath(text, one))).map(({ skill }) => skill)
  }

  /** For each line of a skill that a text holds, the skills that have that line. */
  linesIn(text: string): Skill[][] {
    const found = new Set<Skill[]>()
    const sieve = this.#sieve
    const bytes = lowBytes(text)
    for (let at = 0, hash = 0; at < bytes.length; at++) {
      hash = roll(hash, bytes[at] ?? 0)
      if (!sieve[hash] || at < WINDOW - 1) continue
      const start = at + 1 - WINDOW
      for (const [line, owners] of this.#lines.get(text.slice(start, at + 1)) ?? []) {
        if (text.startsWith(line, start)) found.add(owners)
      }
    }
    return [...found]
  }
}
