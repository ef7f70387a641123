import type { Session } from '../../run/session.ts'
import { type Observation, ok, problem, warning } from '../../system/observation.ts'
import { plural } from '../../system/text/shorten.ts'
import { PLUGIN_ADVICE, vitestConfigIn } from '../init/vitest-config.ts'

export function* examineSetUp({ project, checkout }: Session): Iterable<Observation> {
  yield ok('The settings are valid.')
  const config = vitestConfigIn(project.root)
  if (!config) yield problem('There is no vitest config. Run: npx replayer init')
  else if (!config.hasPlugin) yield warning(`${config.name} does not seem to load the plugin. ${PLUGIN_ADVICE}`)
  const { files, skills } = checkout.skillsOf(project)
  yield files.length
    ? ok(`${plural(skills.length, 'skill')} tracked, in ${plural(files.length, 'file')}.`)
    : warning('No skill is tracked, so no edit makes a recording stale. Set "skills" in replayer.yaml.')
}
