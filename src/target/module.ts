import path from 'node:path'
import { z } from 'zod'
import { section, text } from '../config/schema-parts.ts'
import { ReplayerError } from '../system/errors.ts'
import { relativeTo, statOf } from '../system/files/walk.ts'
import { loadImporter } from '../transcript/import.ts'
import type { Transcript } from '../transcript/transcript.ts'
import { checkIsolation, isolateKeys, isolationIdentity, isolationWish } from './isolate.ts'
import type { Agent, Conversation, TargetType } from './target.ts'
import { openModule } from './user-module.ts'

const schema = section({ type: z.literal('module'), path: text, ...isolateKeys }).superRefine(checkIsolation)

/** The user's conversation, with each reply imported. It may learn its workspace only as it goes. */
function importing(own: Conversation): Conversation<Transcript> {
  return {
    async send(message, context): Promise<Transcript> {
      const reply = await own.send(message, context)
      const importTranscript = await loadImporter()
      const printed = typeof reply === 'string' ? reply : (JSON.stringify(reply) ?? '')
      return importTranscript(printed, { name: "the agent's reply", plainFallback: reply !== null }).transcript
    },
    stop: own.stop?.bind(own),
    partial: own.partial?.bind(own),
    // A conversation written before `close` meant something may use the name for its own ends.
    close: () => (typeof own.close === 'function' ? own.close() : undefined),
    skills: own.skills,
    get workspace(): string | undefined {
      return own.workspace
    },
  }
}

/** An agent behind a file of the user's, whose default export is a target. */
export const userModule: TargetType<z.infer<typeof schema>> = {
  schema,
  identity: (own) => ({ path: path.posix.normalize(own.path), ...isolationIdentity(own) }),
  sandbox(own, inSnapshot): ReturnType<typeof isolationWish> {
    const wish = isolationWish(own, inSnapshot)
    return wish && { ...wish, isInProcess: true, inheritsEnv: true }
  },
  words: (own) => [own.path],
  async open(own, { project: { root, env }, standsIn }): Promise<Agent> {
    const file = path.resolve(root, own.path)
    // The module reads process.env, as it would in any other program.
    Object.assign(process.env, env)
    const target = standsIn ? undefined : await openModule(file)
    return {
      async open(trial, sandbox): Promise<Conversation<Transcript>> {
        if (target && !sandbox?.tools.frozen) return importing(await target.open(trial))
        if (!sandbox) throw new ReplayerError('A module runs other skills only with "isolate: true".')
        const copy = path.join(sandbox.folder, relativeTo(root, file))
        const { openInProcess } = await import('./module-in-process.ts')
        const place = { env: sandbox.env, cwd: standsIn ? sandbox.folder : process.cwd() }
        return importing(await openInProcess(statOf(copy) ? copy : file, trial, place))
      },
    }
  },
}
