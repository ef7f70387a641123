import { codeSpan, proseForMarkdown } from '../../system/text/escape.ts'
import { clip } from '../../system/text/shorten.ts'
import { type Fix, type Investigation, type ProofCheck, STAGES } from './result.ts'

const KINDS = {
  enhancement: 'a request for an enhancement',
  documentation: 'a matter of documentation',
  question: 'a question',
}
const VERDICTS = {
  bug: 'This is a bug',
  'intended-behavior': 'This looks like intended behaviour',
  unclear: 'It is unclear whether this is a bug',
}
const CHECKS: Record<ProofCheck['name'], string> = {
  before: 'without the fix',
  build: 'build',
  after: 'with the fix',
  test: 'tests',
}

const prose = (text: string): string =>
  clip(text, 6000)
    .split(/\n\s*\n/)
    .map(proseForMarkdown)
    .join('\n\n')

function headline({ reproduce, verify, fix, failed }: Investigation): string {
  const reproduction =
    reproduce &&
    (reproduce.skipped
      ? 'Reproduction was skipped.'
      : reproduce.reproduced
        ? 'It was reproduced.'
        : 'It was not reproduced.')
  const parts = [
    verify && `${VERDICTS[verify.verdict]}.`,
    reproduction,
    fix && (fix.proved ? 'There is a tested fix.' : 'No fix held.'),
    failed && `The ${failed.stage} stage broke off.`,
  ]
  return `**${parts.filter(Boolean).join(' ')}**`
}

function fixSection(
  { proved, reason, commitMessage, notes, filesChanged, checks }: Fix,
  where: string | undefined,
): string[] {
  const ran = checks.map(
    ({ name, command, exitCode }) =>
      `- ${CHECKS[name]}: ${codeSpan(clip(command, 300))} ${exitCode === null ? 'was stopped' : exitCode ? `fails (exit ${exitCode})` : 'passes'}`,
  )
  if (!proved) return ['### Fix', `A change was tried and rejected. ${prose(reason ?? '')}`, ran.join('\n')]
  const untested = checks.some(({ name }) => name === 'test')
    ? ''
    : "No test command is configured, so the project's own tests were not run."
  const changed = `${codeSpan(commitMessage.split('\n')[0] ?? '')} changes ${filesChanged.slice(0, 30).map(codeSpan).join(', ')}.`
  return ['### Fix', changed, prose(notes), 'The pipeline ran these itself:', ran.join('\n'), untested, where ?? '']
}

/** An investigation for people to read. `where` says where a proved fix can be had. Nothing that a model wrote is live in it. */
export function investigationComment(result: Investigation, where?: string): string {
  const { classify, reproduce, diagnose, verify, fix, notRun } = result
  if (classify && classify.kind !== 'bug') {
    return `Thank you. This reads as ${KINDS[classify.kind]} rather than a bug, so it was not investigated, and a maintainer will take it from here.\n\n${prose(classify.notes)}\n`
  }
  const absent = STAGES.flatMap((stage) => (notRun[stage] ? `- ${stage}: ${proseForMarkdown(notRun[stage])}` : []))
  const parts = [
    '## Automated investigation',
    headline(result),
    ...(reproduce
      ? [
          '### Reproduction',
          prose(reproduce.notes),
          reproduce.command && `This fails on the current code: ${codeSpan(clip(reproduce.command, 300))}`,
          reproduce.screenshots.length > 0 &&
            `Screenshots, kept with the run: ${reproduce.screenshots.map(codeSpan).join(', ')}`,
        ]
      : []),
    ...(diagnose
      ? [
          `### Cause (${diagnose.confidence} confidence)`,
          `${codeSpan(`${diagnose.rootCause.file}:${diagnose.rootCause.line}`)}: ${prose(diagnose.rootCause.prose)}`,
          diagnose.hypothesisNotes && `Also considered: ${prose(diagnose.hypothesisNotes)}`,
          !fix?.proved &&
            `${diagnose.fixApproach === 'needs-design-decision' ? 'Options' : 'Proposed change'}: ${prose(diagnose.proposedFix)}`,
        ]
      : []),
    ...(verify ? ['### Is it a bug?', prose(verify.reasoning)] : []),
    ...(fix ? fixSection(fix, where) : []),
    ...(absent.length ? ['### No result from', absent.join('\n')] : []),
  ]
  return `${parts.filter(Boolean).join('\n\n')}\n`
}
