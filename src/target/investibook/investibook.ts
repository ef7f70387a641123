import { z } from 'zod'
import { section, text, url } from '../../config/schema-parts.ts'
import type { TargetSettings } from '../../config/settings.ts'
import type { Observation } from '../../system/observation.ts'
import type { Transcript } from '../../transcript/transcript.ts'
import type { Target, TargetType } from '../target.ts'
import { heldProfileTokens } from './profiles.ts'
import { routesSchema } from './routes.ts'

const schema = section({
  type: z.literal('investibook'),
  baseUrl: url.optional(),
  profile: text.optional(),
  routes: routesSchema.optional(),
})
type Own = z.infer<typeof schema>

/** The backend that a workspace command means: the configured one where that is an Investibook, under `--profile`. */
export function investibookSettings(configured: TargetSettings | undefined, profile?: string): Own {
  const own = schema.safeParse(configured).data ?? { type: 'investibook' }
  return { ...own, profile: profile ?? own.profile }
}

/** An agent behind the workspace API. Its address is not pinned: a local backend and a remote one run the same skills. */
export const investibook: TargetType<Own> = {
  schema,
  identity: () => ({}),
  async open(target, { project }): Promise<Target<Transcript>> {
    const { connect } = await import('./connect.ts')
    const { investibookTarget } = await import('./conversation.ts')
    return investibookTarget(connect(project, { target }))
  },
  async *examine(target, project): AsyncIterable<Observation> {
    const { connect } = await import('./connect.ts')
    const { walkInvestibook } = await import('./examine.ts')
    yield* walkInvestibook(connect(project, { target }), project.settings.timeout)
  },
  secrets: heldProfileTokens,
  readsDefaultSources: true,
}
