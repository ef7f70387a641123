import { plural } from '../system/text/shorten.ts'
import type { Finding } from './finding.ts'

export interface Score {
  name: string
  /** Undefined is unscored. */
  value: 1 | 2 | 3 | 4 | 5 | undefined
  /** What the value rests on, in a few words. */
  basis: string
}

const VALUES = [1, 2, 3, 4, 5] as const
const COST = { 'P0-critical': 4, 'P1-high': 2, 'P2-medium': 1, 'P3-low': 0.5 }
const NO_RUBRIC = 'no graded rubric'

function onScale(value: number): Score['value'] {
  return VALUES[Math.max(1, Math.floor(value)) - 1]
}

function byShare(name: string, count: number, of: number, noun: string, verb: string, lacking: string): Score {
  if (!of) return { name, value: undefined, basis: lacking }
  return { name, value: onScale(1 + (4 * count) / of), basis: `${count} of ${plural(of, noun)} ${verb}` }
}

function byFindings(name: string, findings: readonly Finding[], origins: readonly Finding['origin'][]): Score {
  const own = findings.filter(({ origin }) => origins.includes(origin))
  const shown = origins.filter((id) => own.some(({ origin }) => origin === id))
  return {
    name,
    value: onScale(own.reduce((left, { severity }) => left - COST[severity], 5)),
    basis: own.length ? `${plural(own.length, 'finding')} (${shown.join(', ')})` : 'no findings',
  }
}

/** Evidence that the agent had and did not use weighs as a P1 finding does. */
function evidence(findings: readonly Finding[], unused: number): Score {
  const { name, value = 5, basis } = byFindings('Evidence', findings, ['D6', 'D7'])
  if (!unused) return { name, value, basis }
  const overlooked = `${plural(unused, 'result')} seen and not used`
  return {
    name,
    value: onScale(value - unused * COST['P1-high']),
    basis: value < 5 ? `${basis}, ${overlooked}` : overlooked,
  }
}

function completeness(signs: readonly { name: string; shown: boolean }[]): Score {
  const lacking = signs.flatMap(({ name, shown }) => (shown ? [] : name))
  const verb = lacking.length ? `shown, without ${lacking.join(', ')}` : 'shown'
  return byShare('Completeness', signs.length - lacking.length, signs.length, 'quality sign', verb, '')
}

/** A tidy run that reached the wrong conclusion is a bad run, so accuracy is the ceiling. */
function overall(accuracy: Score['value'], scores: readonly Score[]): Score {
  if (!accuracy) return { name: 'Overall', value: undefined, basis: NO_RUBRIC }
  const values = scores.flatMap(({ value }) => value ?? [])
  const mean = Math.round(values.reduce<number>((sum, value) => sum + value, 0) / values.length)
  const basis = mean > accuracy ? 'no higher than Accuracy' : `mean of ${values.length} scores`
  return { name: 'Overall', value: onScale(Math.min(mean, accuracy)), basis }
}

/** Scores from 1 to 5, by the rule in docs/evaluation.md. They describe a run, and never gate. */
export function score(
  items: readonly { met: boolean; unaided: boolean }[],
  findings: readonly Finding[],
  coverage: readonly boolean[],
  signs: readonly { name: string; shown: boolean }[] = [],
  unused = 0,
): Score[] {
  const count = (flag: 'met' | 'unaided'): number => items.filter((item) => item[flag]).length
  const accuracy = byShare('Accuracy', count('met'), items.length, 'item', 'met', NO_RUBRIC)
  const scores = [
    accuracy,
    byShare('Independence', count('unaided'), items.length, 'item', 'met unaided', NO_RUBRIC),
    byShare('Coverage', coverage.filter(Boolean).length, coverage.length, 'data source', 'read', 'no checklist'),
    ...(signs.length ? [completeness(signs)] : []),
    evidence(findings, unused),
    byFindings('Tool use', findings, ['D1', 'D2', 'D3', 'D5']),
    byFindings('Communication', findings, ['D4', 'D9', 'D10']),
  ]
  return [...scores, overall(accuracy.value, scores)]
}
