import { project, rubric, skill } from './project.ts'

export const GUIDE = skill('disk', 'Run df.')

/** A project whose target is `backend`, with one case for each letter of `ids`. */
export function liveProject(backend, ids, settings = {}) {
  return project({
    ...Object.fromEntries([...ids].map((id) => [`cases/${id}/expected.md`, rubric(`Item of ${id} \`says: index\``)])),
    'skills/disk/SKILL.md': GUIDE,
    'replayer.yaml': { target: { type: 'investibook', baseUrl: backend.url }, followUps: 0, ...settings },
  })
}
