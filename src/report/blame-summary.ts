import type { Blame, Probe } from '../gate/blame.ts'
import { describeHunk } from '../gate/hunks.ts'
import { oneLine, plural } from '../system/text/shorten.ts'
import { answerText, callsOf, describeCall } from '../transcript/transcript.ts'

const MOST_HUNK_LINES = 40
const MOST_CALLS = 5

/** No run of trials makes anything certain. */
const percent = (probability: number): string => `${Math.min(99, Math.floor(100 * probability))}%`
const diagnoses = (count: number): string => plural(count, 'diagnosis', 'diagnoses')
const callsIn = (probe?: Probe): string[] =>
  callsOf(probe?.trial?.transcript.rounds ?? []).map((call) => describeCall(call, 100))

/** How one side did, with the words of a typical trial and the calls that the other side's did not make. */
function side(name: string, own: readonly Probe[], typical: Probe | undefined, other: Probe | undefined): string[] {
  const head = `${name}: met in ${own.filter(({ passed }) => passed).length} of ${plural(own.length, 'trial')}`
  const round = typical?.trial?.transcript.rounds.at(-1)
  if (!round) return [head, ...(typical?.fault ? [`  failed   ${oneLine(typical.fault, 300)}`] : [])]
  const theirs = new Set(callsIn(other))
  const only = [...new Set(callsIn(typical))].filter((call) => !theirs.has(call))
  return [
    head,
    ...only.slice(0, MOST_CALLS).map((call) => `  called   ${call}`),
    ...(only.length > MOST_CALLS
      ? [`           and ${only.length - MOST_CALLS} more that the other side did not`]
      : []),
    `  said     ${oneLine(answerText(round), 300)}`,
  ]
}

export function blameSummary(id: string, { hunks, titles, probes: all, conclusion }: Blame): string {
  if (!conclusion)
    return `${id}: no single hunk. None of its skills differs from the base, so look at the target, the prompt or the model.`
  const probes = all.filter(({ isUndecided }) => !isUndecided)
  const after = `after ${diagnoses(all.length)} on ${plural(hunks.length, 'hunk')}`
  const about = titles.map((title) => `  item     ${title}`)
  const passes = probes.filter(({ passed }) => passed).length
  if (!('hunk' in conclusion)) {
    const why =
      conclusion.outcome === 'several'
        ? 'More than one hunk is involved. Revert half of the edit, and run blame again.'
        : `It was met in ${passes} of ${plural(probes.length, 'trial')}, whichever hunks were applied. ${passes * 2 > probes.length ? 'The edit does no clear harm.' : 'Look at the target, the prompt, the model or the snapshot.'}`
    return [`${id}: no single hunk (${percent(conclusion.probability)} sure, ${after}).`, ...about, why].join('\n')
  }
  const hunk = hunks[conclusion.hunk]
  const place = `${hunk?.change.file}:${hunk?.line}`
  if (conclusion.outcome === 'undecided' || !hunk) {
    const unjudged = all.length - probes.length
    const remedy =
      unjudged * 2 > all.length
        ? `The judge left ${plural(unjudged, 'trial')} undecided. Add an exact check, or set a model judge.`
        : 'Raise --budget or --max-cost.'
    const lead = probes.length
      ? `The likeliest is ${place}, at ${percent(conclusion.probability)}, which is too little to name it. `
      : ''
    return [`${id}: undecided ${after}.`, ...about, `${lead}${remedy}`].join('\n')
  }
  const lines = describeHunk(hunk).split('\n')
  const withIt = probes.filter(({ applied }) => applied.has(conclusion.hunk))
  const without = probes.filter((probe) => !withIt.includes(probe))
  const [bad, good] = [withIt.findLast(({ passed }) => !passed), without.findLast(({ passed }) => passed)]
  return [
    `${id}: ${place} made it worse (${percent(conclusion.probability)} sure, ${after}).`,
    ...about,
    '',
    ...lines.slice(0, MOST_HUNK_LINES).map((line) => `  ${line}`),
    ...(lines.length > MOST_HUNK_LINES ? [`  And ${plural(lines.length - MOST_HUNK_LINES, 'more line')}.`] : []),
    '',
    ...side('With it', withIt, bad, good),
    ...side('Without it', without, good, bad),
  ].join('\n')
}
