import type { Status } from '../gate/compare-case.ts'
import type { Effort } from '../gate/effort.ts'
import type { ComparedCase, ComparedItem, GateReport, Side } from '../gate/gate-report.ts'
import { describeJudgeUsage } from '../judge/judge.ts'
import { describeUse, totalUse } from '../recording/snapshot-use.ts'
import { describeP, describeRate } from '../system/statistics.ts'
import { codeSpan, forMarkdown, inCell, proseCell, proseForMarkdown, table } from '../system/text/escape.ts'
import { plural } from '../system/text/shorten.ts'
import { describeUsage, dollars, totalTokens } from '../transcript/usage.ts'

export const STATUS_WORDS: Record<Status, string> = {
  regression: 'regression',
  'new-failure': 'new and failing',
  stale: 'stale',
  error: 'error',
  undecided: 'undecided',
  hidden: 'green only because the test changed',
  unsettled: 'not settled',
  flaky: 'flaky on both sides',
  untested: 'untested: now fails on the base too',
  'already-failing': 'failed on the base too',
  known: 'known failure',
  draft: 'draft',
  removed: 'removed',
  fixed: 'fixed',
  new: 'new',
  unchanged: 'still passes',
}

const EXERCISE_WORDS = {
  live: 'run live in',
  imported: 'covered only by imported transcripts, in',
  stale: 'not yet recorded in',
  none: 'no case exercises it',
}

const listed = (lines: readonly string[]): string => lines.map((line) => `- ${line}`).join('\n')
const section = (heading: string, ...parts: string[]): string[] =>
  parts.some(Boolean) ? [`### ${heading}`, ...parts.filter(Boolean)] : []

/** A note's command is set as code, so that it can be copied. */
function note(text: string): string {
  const [, words = text, command] = /^(.*?)(npx replayer .*)$/.exec(text) ?? []
  return `${proseForMarkdown(words)}${command ? ` ${codeSpan(command)}` : ''}`
}

function side(figures: Side | undefined, withWords = true): string {
  if (!figures?.of) return figures ? 'not graded' : ''
  return `${describeRate(figures)}${figures.words && withWords ? `: ${proseCell(figures.words)}` : ''}`
}

function result({ status, blocks, control, withHelp }: ComparedItem, missesMore?: boolean): string {
  const words = blocks ? `**${STATUS_WORDS[status]}**` : STATUS_WORDS[status]
  if (status !== 'regression') return words
  const how = [
    withHelp && 'no longer met even with help',
    control && 'worse than its control',
    missesMore && 'with more misses',
  ]
  return [words, how.filter(Boolean).join(', ')].filter(Boolean).join(': ')
}

function isWorthARow({ status, before, after }: ComparedItem): boolean {
  if (status === 'unchanged') return before?.rate !== after?.rate
  return !['stale', 'draft', 'removed'].includes(status) && !(status === 'known' && before?.rate === after?.rate)
}

function snapshotLines(use: ComparedCase['snapshot']): string[] {
  return describeUse(use).map((line) => {
    const [, label, code] = /^(missed|add it) {3}(.*)/s.exec(line) ?? []
    return code ? `${label === 'missed' ? 'It missed' : 'To add that:'} ${codeSpan(code)}` : line
  })
}

function caseSection({ id, items, notes, blocks, snapshot, missesMore }: ComparedCase): string[] {
  // A fault of the whole case is in its notes, and is not repeated for each item.
  const isFaulted = notes.length > 0 && items.every(({ status }) => status === 'error')
  const shown = isFaulted ? [] : items.filter(isWorthARow)
  const hasControl = shown.some(({ control }) => control)
  const rows = shown.map((item) => [
    proseCell(item.title),
    result(item, missesMore),
    side(item.before, !item.control),
    ...(hasControl ? [side(item.control)] : []),
    item.status === 'error' ? proseCell(item.after?.words ?? '') : side(item.underBaseRubric ?? item.after),
    item.p === undefined ? '' : describeP(item.p),
  ])
  const changes = rows.length
    ? table(['Item', 'Result', 'Before', ...(hasControl ? ['Control'] : []), 'After', 'p'], rows)
    : ''
  return section(
    `${forMarkdown(id)}${blocks ? ' (blocks)' : ''}`,
    changes,
    listed([...notes.map(note), ...(changes || snapshot?.missed ? snapshotLines(snapshot) : [])]),
  )
}

function comparison({ better, worse, same, p }: GateReport['suite']): string[] {
  const compared = better + worse + same
  const test = better + worse ? ` (sign test, p = ${p.toFixed(2)})` : ''
  return compared ? [`Of ${plural(compared, 'comparable case')}, ${better} did better and ${worse} worse${test}.`] : []
}

/** What a diagnosis took on each side, on average. */
export function effortTable(sides: readonly (readonly [name: string, effort?: Effort])[]): string {
  const rows = sides.flatMap(([name, effort]) => {
    if (!effort) return []
    const { trials, calls, usage } = effort
    const tokens = totalTokens(usage)
    return [
      [
        name,
        String(trials),
        tokens ? Math.round(tokens / trials).toLocaleString('en-US') : '',
        usage?.cost ? dollars(usage.cost / trials) : '',
        calls === undefined ? '' : (calls / trials).toFixed(1),
      ],
    ]
  })
  const known = (cells: readonly string[]): string[] => cells.filter((_, at) => rows.some((row) => row[at]))
  const head = known(['Side', 'Trials', 'Tokens each', 'Cost each', 'Calls each'])
  return head.length > 2 ? table(head, rows.map(known)) : ''
}

function footer({ cases, suite, base, live, usage }: GateReport): string {
  const run = cases.reduce((sum, { diagnoses }) => sum + diagnoses, 0)
  const asked = totalUse(cases.map((source) => ({ source })))
  const drafts = cases.filter(({ status }) => status === 'draft').map(({ id }) => inCell(codeSpan(id)))
  return [
    `Unaided results against ${codeSpan(base.ref)} at ${base.commit.slice(0, 7)}, from ${live ? plural(run, 'live diagnosis', 'live diagnoses') : 'the committed recordings'}.`,
    ...comparison(suite),
    ...(asked ? [`Snapshots answered ${asked.answered} of ${plural(asked.answered + asked.missed, 'call')}.`] : []),
    ...(usage?.agent ? [`The agent took ${describeUsage(usage.agent)}.`] : []),
    ...(usage?.judge.calls ? [`The judge took ${describeJudgeUsage(usage.judge)}.`] : []),
    ...(drafts.length
      ? [`Drafts, which do not block: ${drafts.slice(0, 20).join(', ')}${drafts.length > 20 ? ' and more' : ''}.`]
      : []),
  ].join(' ')
}

/** The verdict, then changes to the tests, then each changed item before and after. What blocks comes first, in case it is cut. */
export function gateSummary(report: GateReport): string {
  const changes = report.testChanges
    .toSorted((a, b) => Number(b.hides) - Number(a.hides))
    .map(
      (change) =>
        `${change.case ? `${codeSpan(change.case)}: ` : ''}${proseForMarkdown(change.what)}${change.hides ? ' (**needs --accept-rubric-changes**)' : ''}`,
    )
  const skills = report.skills.map(({ file, coverage, cases, untested }) => {
    const named = cases.length > 5 ? plural(cases.length, 'case') : cases.map(codeSpan).join(', ')
    return `${codeSpan(file)}: ${EXERCISE_WORDS[coverage]} ${named}${untested ? ', which met nothing' : ''}`.trimEnd()
  })
  const taught = report.taught.map(
    ({ case: id, file, line, text, from }) =>
      `${codeSpan(`${file}:${line}`)} adds ${codeSpan(text)}, from the ${from === 'says' ? '`says:` check' : from} of ${codeSpan(id)}.`,
  )
  const silent = report.cases.flatMap(({ items }) => items).filter(({ status }) => status === 'untested').length
  const { change, control, recorded } = report.sides
  const parts = [
    `## Replayer gate: ${report.verdict === 'pass' ? 'pass' : 'blocked'}`,
    listed(report.reasons.map((reason) => `${proseForMarkdown(reason)}.`)),
    silent > 0 ? `**${plural(silent, 'item')} could not be tested**, because the base now fails there too.` : '',
    ...section('Changes to the tests', listed(changes)),
    ...section('Changed skills', listed(skills)),
    ...section(
      'Teaching to the test',
      listed(taught),
      taught.length ? 'A case whose answer is in the skill can pass with no diagnosis. This does not block.' : '',
    ),
    ...report.cases.toSorted((a, b) => Number(b.blocks) - Number(a.blocks)).flatMap(caseSection),
    ...section(
      'Cost',
      effortTable([
        ['The change', change],
        ['Its controls', control],
        ["The base's recordings", recorded],
      ]),
    ),
    ...report.notes.map(proseForMarkdown),
    footer(report),
  ]
  return `${parts.filter(Boolean).join('\n\n')}\n`
}
