// How often `replayer blame` names the right hunk, and what that costs. It drives blame's own search, with no stored trial.
// Usage: npm run build && node bench/blame-simulation.mjs
import { Bisection } from '../build/src/gate/bisection.js'
import { randomStream } from './support/random.mjs'

const [RUNS, BUDGET] = [2000, 60]

/** Whether a set of hunks does harm, where `one` and `other` are two of them. Only `alone` has a culprit. */
const HARMS = {
  alone: (applied, one) => applied.has(one),
  both: (applied, one, other) => applied.has(one) && applied.has(other),
  either: (applied, one, other) => applied.has(one) || applied.has(other),
  none: () => false,
}

function simulate({ name, hunks = 8, rates: [good, bad] = [0.95, 0.2], harm = 'alone' }) {
  const random = randomStream(name)
  const counts = { right: 0, wrong: 0, undecided: 0, diagnoses: 0 }
  for (let run = 0; run < RUNS; run++) {
    const one = Math.floor(random() * hunks)
    const other = (one + 1 + Math.floor(random() * (hunks - 1))) % hunks
    const bisection = new Bisection(hunks)
    for (let left = BUDGET; left && bisection.conclusion.outcome === 'undecided'; left--, counts.diagnoses++) {
      const applied = bisection.next()
      bisection.observe(applied, random() < (HARMS[harm](applied, one, other) ? bad : good))
    }
    const { outcome, hunk } = bisection.conclusion
    const isRight = harm === 'alone' ? outcome === 'culprit' && hunk === one : outcome !== 'culprit'
    counts[outcome === 'undecided' ? outcome : isRight ? 'right' : 'wrong']++
  }
  return Object.values(counts).map((count) => count / RUNS)
}

const ROWS = [
  { name: 'One of 8 hunks, 95% to 20%', hasTarget: true },
  { name: 'One of 8 hunks, 80% to 10%', rates: [0.8, 0.1] },
  { name: 'One of 8 hunks, 95% to 50%', rates: [0.95, 0.5] },
  { name: 'One of 40 hunks, 95% to 20%', hunks: 40 },
  { name: 'Two of 8, harmful only together', harm: 'both' },
  { name: 'Two of 8, each harmful', harm: 'either' },
  { name: 'None of 8, at 80%', harm: 'none', rates: [0.8, 0.8] },
]

console.log('| Harm | Right | Wrong | Undecided | Diagnoses |\n| --- | --- | --- | --- | --- |')
for (const row of ROWS) {
  const [right, wrong, undecided, diagnoses] = simulate(row)
  const shares = [right, wrong, undecided].map((share) => `${(100 * share).toFixed(1)}%`)
  console.log(`| ${[row.name, ...shares, diagnoses.toFixed(1)].join(' | ')} |`)
  if (row.hasTarget && (right < 0.95 || diagnoses > 20)) {
    console.error(`Target missed. ${row.name}`)
    process.exitCode = 1
  }
}
