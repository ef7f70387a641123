// How often the gate blocks pull requests of independent one-item cases, on a green base at default settings.
// Usage: npm run build && node bench/gate-simulation.mjs
import { createHash } from 'node:crypto'
import { blocks, compareCase, guarded } from '../build/src/gate/compare-case.js'
import { Budget, settle } from '../build/src/gate/stopping-rule.js'
import { reduceItem } from '../build/src/grade/reduce.js'

const [SEED, PULL_REQUESTS, CASES] = [1, 2000, 20]
const RULE = { minPassRate: 0.66, trials: 1 }
const ITEM = { line: 1, title: 'Finds the cause', text: 'Finds the cause', checks: [] }

const trial = (result) => ({ first: { result }, last: { result } })
const graded = (trials) => [reduceItem(ITEM, trials, RULE, false)]
const before = graded([trial('met')])

/** A case whose nth trial is fixed by its key, so that every gate sees the same agent. */
function simulatedCase(key, passRate) {
  const trials = []
  const chance = () => createHash('sha256').update(`${SEED}/${key}/${trials.length}`).digest().readUInt32BE() / 2 ** 32
  const run = (count) => {
    for (let done = 0; done < count; done++) trials.push(trial(chance() < passRate ? 'met' : 'unmet'))
    const after = graded(trials)
    return compareCase({ before, after, strict: after })
  }
  return { trials, run }
}

const isBlocking = (rows) => rows.some(({ status }) => blocks(status, false))

async function live({ run }) {
  let rows = []
  const sample = async (count) => {
    rows = run(count)
    return guarded(rows, false).map(({ unaided }) => unaided)
  }
  const decision = await settle(sample, RULE, new Budget(Number.POSITIVE_INFINITY))
  if (isBlocking(rows) !== (decision === 'block')) throw new Error(`A replay disagrees with "${decision}".`)
  return isBlocking(rows)
}

const GATES = {
  '`gate --live`': live,
  'All pass once': ({ run }) => run(1).some(({ after }) => after.unaided.met < after.unaided.of),
  'Offline, 1 trial': ({ run }) => isBlocking(run(1)),
  'Offline, 3 trials': ({ run }) => isBlocking(run(3)),
}

/** A fall counts as caught only where the fallen case blocks, not where noise in another does. */
async function simulate(gate, { passRate, fallsTo }) {
  let [blocked, diagnoses] = [0, 0]
  for (let pull = 0; pull < PULL_REQUESTS; pull++) {
    const rateOf = (index) => (index === 0 ? (fallsTo ?? passRate) : passRate)
    const cases = Array.from({ length: CASES }, (_, index) => simulatedCase(`${pull}/${index}`, rateOf(index)))
    const verdicts = await Promise.all(cases.map(gate))
    if (fallsTo === undefined ? verdicts.includes(true) : verdicts[0]) blocked++
    diagnoses += cases.reduce((sum, { trials }) => sum + trials.length, 0)
  }
  return { blocked: blocked / PULL_REQUESTS, cost: diagnoses / PULL_REQUESTS / CASES }
}

const SCENARIOS = [
  { name: 'Unchanged at 95%: blocked', passRate: 0.95, meets: ({ blocked, cost }) => blocked <= 0.01 && cost <= 2.5 },
  { name: 'Unchanged at 90%: blocked', passRate: 0.9 },
  { name: 'Unchanged at 80%: blocked', passRate: 0.8 },
  {
    name: 'One case falls from 95% to 20%: caught',
    passRate: 0.95,
    fallsTo: 0.2,
    meets: ({ blocked }) => blocked >= 0.93,
  },
  { name: 'One case falls from 95% to 50%: caught', passRate: 0.95, fallsTo: 0.5 },
]

const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`)
const heading = ['Pull request', ...Object.keys(GATES), 'Live diagnoses a case']
printRow(heading)
printRow(heading.map(() => '---'))
const missed = []
for (const scenario of SCENARIOS) {
  const results = []
  for (const gate of Object.values(GATES)) results.push(await simulate(gate, scenario))
  printRow([
    scenario.name,
    ...results.map(({ blocked }) => `${(100 * blocked).toFixed(1)}%`),
    results[0].cost.toFixed(2),
  ])
  if (scenario.meets?.(results[0]) === false) missed.push(scenario.name)
}
for (const name of missed) console.error(`Target missed. ${name}`)
process.exitCode = missed.length ? 1 : 0
