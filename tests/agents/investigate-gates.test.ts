import { expect, test } from 'vitest'
import { whyNot } from '../../src/agents/investigate/pipeline.ts'
import { STAGES } from '../../src/agents/investigate/result.ts'

const REPRODUCTIONS = {
  reproduced: { reproduced: true, skipped: false, staticEvidence: [] },
  'not reproduced': { reproduced: false, skipped: false, staticEvidence: [] },
  skipped: { reproduced: false, skipped: true, staticEvidence: [] },
  'skipped, with evidence': { reproduced: false, skipped: true, staticEvidence: ['a.js'] },
}

function stagesRun({ kind, reproduction, confidence, fixApproach, verdict, required }) {
  const results = {
    classify: { kind },
    reproduce: REPRODUCTIONS[reproduction],
    diagnose: { confidence, fixApproach },
    verify: { verdict },
    fix: {},
  }
  const soFar = {}
  for (const stage of STAGES) if (!whyNot(stage, soFar, required)) soFar[stage] = results[stage]
  return Object.keys(soFar).join(' ')
}

const EVERY_COMBINATION = Object.entries({
  kind: ['bug', 'enhancement', 'documentation', 'question'],
  reproduction: Object.keys(REPRODUCTIONS),
  confidence: ['high', 'medium', 'low'],
  fixApproach: ['mechanical', 'clear-best-option', 'needs-design-decision'],
  verdict: ['bug', 'intended-behavior', 'unclear'],
  required: [false, true],
}).reduce((rows, [key, values]) => rows.flatMap((row) => values.map((value) => ({ ...row, [key]: value }))), [{}])

const where = (wanted) =>
  EVERY_COMBINATION.filter((row) => Object.entries(wanted).every(([key, values]) => values.includes(row[key])))

test('the whole truth table: every combination runs exactly the stages that it should', () => {
  const fixable = {
    kind: ['bug'],
    confidence: ['high', 'medium'],
    fixApproach: ['mechanical', 'clear-best-option'],
    verdict: ['bug'],
  }
  // Later rows win over earlier ones.
  const table = [
    [{}, 'classify'],
    [{ kind: ['bug'] }, 'classify reproduce diagnose verify'],
    [{ kind: ['bug'], reproduction: ['skipped'] }, 'classify reproduce'],
    [{ kind: ['bug'], reproduction: ['skipped, with evidence'] }, 'classify reproduce verify'],
    [{ ...fixable, reproduction: ['reproduced'] }, 'classify reproduce diagnose verify fix'],
    [{ ...fixable, reproduction: ['not reproduced'], required: [false] }, 'classify reproduce diagnose verify fix'],
  ]
  const wanted = new Map(table.flatMap(([rows, stages]) => where(rows).map((row) => [row, stages])))
  expect(wanted.size).toBe(864)
  expect([...wanted].filter(([row, stages]) => stagesRun(row) !== stages)).toEqual([])
})
