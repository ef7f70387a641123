import { oneLine } from '../../system/text/shorten.ts'
import { isClosingCall, type Json } from '../../transcript/transcript.ts'
import { CUT, sqlStatements } from '../answer-quality.ts'
import type { Finding } from '../finding.ts'
import { cite, finding, type Place, sequenceAround, type Timeline } from './timeline.ts'

const PLACEHOLDER =
  /(?<![\w$/])(?:\{\{ ?[a-z_]\w{1,40} ?\}\}|\{[a-z]{1,20}(?:_[a-z]{1,20}){1,4}\}|<(?:[a-z]{1,20}[_ -]){1,3}(?:name|id|here|time|digest|cause)>|<(?:table|digest|namespace|cluster|database)>(?!\s*<)|\[(?:TODO|TBD|待填写|待补充|insert [a-z ]{1,30})\])/i
/** A normalised statement writes its list of values this way. */
const VALUE_LIST = /\b(?:in|values) ?\([\s?,]{0,40}(?:\.\.\.|…)[\s?,]{0,40}\)/gi
const WRITES_TEMPLATES = /write|edit|patch|create|grep|search_files|todo/i

/** The statement that is cut, if any. */
function cutSql(text: string): string | undefined {
  if (!CUT.test(text)) return undefined
  return sqlStatements(text.slice(0, 20_000)).find(({ sql }) => CUT.test(sql.replace(VALUE_LIST, '')))?.sql
}

/** In code, a placeholder is for the reader to fill in, or is quoted from a template. */
function placeholderInProse(text: string): string | undefined {
  if (!PLACEHOLDER.test(text)) return undefined
  const prose = text
    .split('```')
    .filter((_, index) => index % 2 === 0)
    .join('\n')
  const unquoted = prose.replace(/`([^`\n]{1,500})`/g, (_, code: string) => (/^\{\{\w+\}\}$/.test(code) ? code : ''))
  return PLACEHOLDER.exec(unquoted)?.[0]
}

function placeholderInArguments(args: Json): string | undefined {
  if (!args || typeof args !== 'object') return undefined
  for (const [key, value] of Object.entries(args)) {
    if (typeof value !== 'string' || /legend|format|template|pattern/i.test(key)) continue
    const found = PLACEHOLDER.exec(value.slice(0, 5000))?.[0]
    if (found && (found === value || /^(?:sql|query|jql|url|path)$/.test(key))) return found
  }
  return undefined
}

const FAULTS = {
  sql: {
    title: 'The answer shows SQL that is cut short',
    cause:
      'The agent copied a shortened statement from a result, or shortened it itself, so it cannot be run or matched.',
    steps: ['Make the skill fetch the full statement by its digest, and quote all of it.'],
  },
  answer: {
    title: 'The answer holds an unfilled placeholder',
    cause: "The agent copied the report's template without a value for this field.",
    steps: [
      'Find the placeholder in the skill, and say there where its value comes from and what to write when there is none.',
    ],
  },
  call: {
    title: 'A tool is called with an unfilled placeholder',
    cause: 'The agent copied an example call as it stands, so the result says nothing about the incident.',
    steps: [
      'Find the example in the skill, and say which earlier step gives the value.',
      'Make the tool reject such a value.',
    ],
  },
}

/** D9. A call that failed on its placeholder is left to D1 and D2. */
export function unfinishedText(timeline: Timeline, wantsSql: boolean): Finding[] {
  const { answers } = timeline
  const calls = timeline.calls.filter(
    ({ call }) => call.status === 'ok' && !isClosingCall(call) && !WRITES_TEMPLATES.test(call.name),
  )
  return [
    ...report(timeline, 'sql', wantsSql ? answers : [], ({ text }) => cutSql(text)),
    ...report(timeline, 'answer', answers, ({ text }) => placeholderInProse(text)),
    ...report(timeline, 'call', calls, ({ call }) => placeholderInArguments(call.arguments)),
  ]
}

function report<Searched extends Place>(
  timeline: Timeline,
  fault: keyof typeof FAULTS,
  searched: readonly Searched[],
  find: (place: Searched) => string | undefined,
): Finding[] {
  const places = searched.filter(find)
  const [first] = places
  const found = first && find(first)
  if (!found) return []
  const after = 'call' in first ? first.number : first.after
  const { title, cause, steps } = FAULTS[fault]
  return [
    finding('D9', fault, {
      type: 'TEMPLATE',
      severity: 'P2-medium',
      title,
      description: `${title}: ${oneLine(found, 200)}`,
      ...cite(fault === 'call' ? 'call' : 'answer', places),
      plan: { observed: found, sequence: sequenceAround(timeline, after, 0), cause, steps: [...steps] },
    }),
  ]
}
