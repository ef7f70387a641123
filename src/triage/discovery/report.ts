import { caseIdProblem } from '../../config/cases.ts'
import { printable } from '../../system/text/escape.ts'
import { oneLine } from '../../system/text/shorten.ts'

/** What a GitHub issue reports. */
export interface Report {
  /** Only one that can be a case's ID. */
  ticket?: string
  complaint: string
  /** `url` holds no credentials or query, and is never fetched. */
  workspace?: { id: string; url?: URL }
}

const PREFIX = /^[[【]\s*investibook\s*[\]】]\s*/i
/** A ticket has a digit, which tells "TCOC-1: …" from "Bug: …". */
const TICKET = /^(?=[^\s:：]*\d)([!-9;-~]+?) ?[:：](?!\/\/) ?(.*)$/
const BARE_TICKET = /^([A-Z][A-Z\d]*-\d+)(?: (.*))?$/
const NO_TICKET = /^(?:n\/a|none|null|undefined|unknown|-)? ?[:：] ?/i
const WORKSPACE_LINE = /^[\s>*_-]*(?:workspace(?: (?:id|url))?|工作区|工作空间)[\s*_]*[:：][\s*_]*(.*)$/i
const ADDRESS = /https?:\/\/[^\s<>()[\]`"'，。）]+/gi
const WORKSPACE_ID = /^\w[\w.-]{0,127}$/

function parseTitle(title: string): Pick<Report, 'ticket' | 'complaint'> {
  const text = oneLine(printable(title), 1000).replace(PREFIX, '')
  const [, ticket, rest] = TICKET.exec(text) ?? BARE_TICKET.exec(text) ?? []
  if (ticket && !caseIdProblem(ticket)) return { ticket, complaint: rest || text }
  return { complaint: text.replace(NO_TICKET, '') || title }
}

function addressesIn(text: string): URL[] {
  return (text.match(ADDRESS) ?? [])
    .filter((address) => URL.canParse(address))
    .map((address) => new URL(address))
    .map(({ origin, pathname }) => new URL(origin + pathname))
}

function idIn(url: URL | undefined): string | undefined {
  return url && /\/workspaces?\/(\w(?:[\w.-]*\w)?)\.?(?:\/|$)/.exec(url.pathname)?.[1]
}

function parseWorkspace(body: string): Report['workspace'] {
  const lines = body.split('\n').map((line) => line.slice(0, 2000))
  const named = lines.map((line) => WORKSPACE_LINE.exec(line)?.[1]).find(Boolean)
  const url = addressesIn(named ?? '')[0] ?? lines.flatMap(addressesIn).find(idIn)
  const label = /^[[`]*([\w.-]+)(?:[\]`\s]|$)/.exec(named ?? '')?.[1]
  const id = idIn(url) ?? (label && /[\d_-]/.test(label) ? label : undefined)
  return id && WORKSPACE_ID.test(id) ? { id, url } : undefined
}

export function parseReport(title: string, body: string): Report {
  return { ...parseTitle(title), workspace: parseWorkspace(body) }
}
