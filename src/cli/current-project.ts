import { findRoot, openProject, type Project } from '../config/project.ts'

/** The project that the current folder is in. Its .env is loaded for all that the command starts. */
export function currentProject(): Project {
  const project = openProject(findRoot(process.cwd()))
  Object.assign(process.env, project.env)
  return project
}
