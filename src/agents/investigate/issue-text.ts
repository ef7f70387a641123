import { z } from 'zod'
import { parseJson } from '../../rubric/answer-json.ts'
import { ReplayerError } from '../../system/errors.ts'
import { requireText, shown } from '../../system/files/read.ts'

const person = z.object({ login: z.string() }).nullish()
const post = { body: z.string().nullish(), user: person, author: person }
/** Both the REST API's spelling and that of `gh issue view --json`. */
const thread = z.object({
  ...post,
  title: z.string(),
  labels: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])).default([]),
  comments: z.array(z.object(post)).catch([]),
})

type Thread = z.input<typeof thread>

export function threadText(given: Thread): string {
  const { title, labels, comments, ...opening } = thread.parse(given)
  const posts = [opening, ...comments].map(
    ({ body, user, author }) => `## ${(user ?? author)?.login ?? 'Someone'} wrote\n\n${body ?? ''}`,
  )
  return [`# ${title}`, ...(labels.length ? [`Labels: ${labels.join(', ')}`] : []), ...posts].join('\n\n')
}

/** An issue as Markdown, or as JSON. */
export function readIssueFile(file: string): string {
  const text = requireText(file, 10 * 1024 * 1024).trim()
  if (!text) throw new ReplayerError(`${shown(file)} is empty. Put the issue's title and text in it.`)
  if (!file.endsWith('.json')) return text
  const parsed = thread.safeParse(parseJson(text)).data
  if (parsed) return threadText(parsed)
  throw new ReplayerError(
    `${shown(file)} is not an issue. Save one with: gh issue view N --json title,body,labels,author,comments`,
  )
}
