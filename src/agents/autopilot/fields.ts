import { ReplayerError } from '../../system/errors.ts'
import { oneLine } from '../../system/text/shorten.ts'

/** An issue or a run, and its repository where that is given. */
export interface Reference {
  repo?: string
  number: number
}

const HOST = String.raw`https?://[\w.:-]{1,200}/`
const NAME = String.raw`\w[\w.-]{0,99}`
const REPO = String.raw`${NAME}/[\w.-]{1,100}`
const GAP = String.raw`[ _\\-]{0,2}`
/** What lies between a label and its value in a form, a list, a table, JSON or YAML. */
const BETWEEN = String.raw`(?:[\s*_\x60"':：=|>[-]|</?\w{1,10}>|(?<=\x60{3})text\b){1,40}`

const ISSUE = new RegExp(String.raw`^(?:#?|(${REPO})#|${HOST}(${REPO})/issues/)([1-9]\d{0,14})(?:/?(?:[?#].*)?)$`)
const RUN_URL = String.raw`${HOST}(${REPO})/actions/runs/(\d{1,15})\b`
const RUN_FIELD = new RegExp(
  String.raw`failed${GAP}run(?:${GAP}(?:id|url))?${BETWEEN}(?:#?(\d{1,15})(?![\da-z]|-\d)|<?${RUN_URL})`,
  'gi',
)
const REPO_FIELD = new RegExp(
  String.raw`failed${GAP}repo(?:sitory)?${BETWEEN}(?:<?${HOST})?(?:(${REPO})|(?!failed${GAP}run)(${NAME})(?=[ \t]{0,20}(?:$|[*\x60"',;|<\]]|failed)))`,
  'im',
)

export function parseIssue(given: string): Reference {
  const [, short, long, number] = ISSUE.exec(given.trim()) ?? []
  if (number) return { repo: short ?? long, number: Number(number) }
  throw new ReplayerError(`"${oneLine(given, 100)}" is not an issue. Give its number or its URL.`)
}

function runIn(text: string): Reference | undefined {
  const urls = Array.from(text.matchAll(new RegExp(RUN_URL, 'g')), ([, repo, id]) => ({ repo, number: Number(id) }))
  const [field] = text.matchAll(RUN_FIELD)
  if (!field) return urls[0]
  const number = Number(field[1] ?? field[3])
  const [, full, bare] = REPO_FIELD.exec(text) ?? []
  const named = (full ?? bare)?.replace(/\.git$|\.$/, '')
  return { repo: field[2] ?? named ?? urls.find((url) => url.number === number)?.repo, number }
}

/** The run that an issue's text names. A hidden comment counts last, since a template keeps its examples there. */
export function parseRun(text: string): Reference | undefined {
  const [first = '', ...rest] = text.split('<!--')
  const visible = [first, ...rest.map((part) => part.slice(part.indexOf('-->') + 3))].join('')
  return runIn(visible) ?? runIn(text)
}
