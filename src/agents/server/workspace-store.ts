import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { z } from 'zod'
import { messageOf } from '../../system/errors.ts'
import { readVersioned, versionedJson } from '../../system/files/versioned-json.ts'
import { namesIn, statOf } from '../../system/files/walk.ts'
import { scratchPath, writeFile } from '../../system/files/write.ts'
import { Refusal } from '../../system/local-server.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { storedRound } from '../../transcript/schema.ts'

const ID = /^ws-[0-9a-f]{12}$/

const roundSchema = z.output(
  storedRound.extend({
    /** Why there is no answer. */
    failure: z.object({ kind: z.string(), message: z.string(), isTooLong: z.boolean().optional() }).optional(),
    /** What the agent was saying when it broke off. */
    partial: z.string().optional(),
    /** How many earlier rounds the model was not shown, because they did not fit. */
    forgotten: z.int().optional(),
    /** What the model wants back with this round's calls. */
    signatures: z.object({ model: z.string(), calls: z.array(z.string().nullable()) }).optional(),
  }),
)
const schema = z.object({
  name: z.string(),
  updatedAt: z.iso.datetime(),
  /** The hashes that were reported when it was made. While they are here, it runs with no other skills. */
  skills: z.record(z.string(), z.string()).optional(),
  sources: z.array(z.object({ type: z.string(), issue_id: z.string(), status: z.enum(['preparing', 'ready']) })),
  rounds: z.array(roundSchema),
})
const FORMAT = { version: 1, schema } as const

export type StoredRound = z.infer<typeof roundSchema>
export type Workspace = z.infer<typeof schema>

interface Summary {
  id: string
  name: string
  updated_at: string
}

/** The files under .replayer/workspaces/, one for each workspace. */
export class WorkspaceStore {
  readonly #root: string
  readonly #warn: (text: string) => void
  /** Each file's line in the list, or nothing for a damaged one, until the file changes. */
  readonly #listed = new Map<string, { stamp: string; summary?: Summary }>()

  constructor(root: string, warn: (text: string) => void) {
    this.#root = root
    this.#warn = warn
  }

  create(name: string, skills?: Record<string, string>): string {
    const id = `ws-${randomBytes(6).toString('hex')}`
    this.#write(id, { name, skills, sources: [], rounds: [] })
    return id
  }

  read(id: string): Workspace {
    const workspace = ID.test(id) && readVersioned(this.#file(id), FORMAT, 'Restore the file, or delete it.')
    if (workspace) return workspace
    throw new Refusal(404, `There is no workspace ${oneLine(id, 60)}. GET /api/workspace lists them.`)
  }

  update(id: string, change: (workspace: Workspace) => Partial<Workspace>): void {
    const workspace = this.read(id)
    this.#write(id, { ...workspace, ...change(workspace) })
  }

  remove(id: string): void {
    if (!ID.test(id) || !statOf(this.#file(id))) this.read(id)
    fs.rmSync(this.#file(id))
  }

  /** The latest first. A damaged file is left out, with one warning. */
  list(): Summary[] {
    return namesIn(scratchPath(this.#root, 'workspaces'))
      .map((name) => path.parse(name))
      .flatMap(({ name, ext }) => (ext === '.json' && ID.test(name) && this.#summary(name)) || [])
      .sort((a, b) => b.updated_at.localeCompare(a.updated_at))
  }

  #summary(id: string): Summary | undefined {
    const stat = statOf(this.#file(id))
    const stamp = `${stat?.ino} ${stat?.mtimeMs} ${stat?.size}`
    if (this.#listed.get(id)?.stamp !== stamp) {
      try {
        const { name, updatedAt } = this.read(id)
        this.#listed.set(id, { stamp, summary: { id, name, updated_at: updatedAt } })
      } catch (error) {
        this.#listed.set(id, { stamp })
        this.#warn(messageOf(error))
      }
    }
    return this.#listed.get(id)?.summary
  }

  #file(id: string): string {
    return scratchPath(this.#root, 'workspaces', `${id}.json`)
  }

  #write(id: string, workspace: Omit<Workspace, 'updatedAt'>): void {
    writeFile(this.#file(id), versionedJson(FORMAT, { ...workspace, updatedAt: new Date().toISOString() }))
  }
}
