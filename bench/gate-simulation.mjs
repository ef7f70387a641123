// How often the live gate blocks a pull request of 20 cases, and what that costs. It drives the gate's own decision code.
// Usage: npm run build && node bench/gate-simulation.mjs [--all]. Without --all, only the figures that have a target are measured.
import { blocks } from '../build/src/gate/compare-case.js'
import { nextBatch } from '../build/src/gate/stopping-rule.js'
import { weighCase } from '../build/src/gate/weigh-case.js'
import { reduceItem } from '../build/src/grade/reduce.js'
import { PASS_RATES } from './support/pass-rates.mjs'
import { randomStream } from './support/random.mjs'

const [PULL_REQUESTS, CASES] = [2000, 20]
const SETTINGS = { minPassRate: 0.66, assisted: 'pass' }
const [MET, UNMET] = ['met', 'unmet'].map((result) => ({ first: { result }, last: { result } }))
const ITEMS = [1, 2, 3, 4, 5].map((line) => ({ line, title: `Item ${line}`, text: `Item ${line}`, checks: [] }))

/** One side of a case. A trial's items share one throw, unless they fail `apart`. */
function agent(key, rate, { items = 1, apart }) {
  const random = randomStream(key)
  const trials = []
  return {
    trials,
    run() {
      const shared = random()
      trials.push(Array.from({ length: items }, () => ((apart ? random() : shared) < rate ? MET : UNMET)))
    },
    graded: () =>
      trials.length
        ? ITEMS.slice(0, items).map((item, at) =>
            reduceItem(
              item,
              trials.map((trial) => trial[at]),
              SETTINGS,
              false,
            ),
          )
        : [],
  }
}

const isBlocking = ({ pairs }) => pairs.some(({ status }) => blocks(status, false))

function gateCase(key, [before, after], shape, { isStrict = false, hasControl = true }) {
  const rule = { trials: 1, minPassRate: 0.66, baseMinPassRate: 0.66, isStrict, cases: CASES }
  const [recording, change, control] = [before, after, before].map((rate, side) => agent(`${key}/${side}`, rate, shape))
  recording.run()
  const sides = { before: recording.graded() }
  let weighed
  for (
    let batch = nextBatch([], 0, rule);
    batch.length;
    batch = nextBatch(weighed.watched, change.trials.length, rule)
  ) {
    for (const side of batch) ({ change, control })[side].run()
    sides.after = sides.strict = change.graded()
    weighed = weighCase({ ...sides, control: hasControl ? control.graded() : undefined }, rule)
  }
  // The offline gate knows of controls only where some are stored.
  if (hasControl && !control.trials.length && isBlocking(weighCase(sides, rule)) !== isBlocking(weighed))
    throw new Error(`The offline gate disagrees with the live one in ${key}.`)
  return { isBlocked: isBlocking(weighed), diagnoses: change.trials.length + control.trials.length }
}

/** A fall counts as caught only where the fallen case blocks, so only that one is run. */
function simulate({ name, rates, fall, ...shape }, gate) {
  const draw = randomStream(name)
  const count = fall ? 1 : CASES
  let [blocked, diagnoses] = [0, 0]
  for (let pull = 0; pull < PULL_REQUESTS; pull++) {
    const cases = Array.from({ length: count }, (_, index) => {
      const rate = rates?.[Math.floor(draw() * rates.length)]
      return gateCase(`${name}/${pull}/${index}`, fall ?? [rate, rate], shape, gate)
    })
    if (cases.some(({ isBlocked }) => isBlocked)) blocked++
    for (const one of cases) diagnoses += one.diagnoses
  }
  return { blocked: blocked / PULL_REQUESTS, cost: diagnoses / PULL_REQUESTS / count }
}

const percent = (share) => `${Math.round(100 * share)}%`
const mostCost = (model) => (model === 'gpt-5' ? 4.2 : model.startsWith('sonnet') ? 2.9 : 3.5)
const unchanged = (rate, most) => ({ name: `Unchanged, every case at ${percent(rate)}`, rates: [rate], most })
const falls = (from, to, least) => ({
  name: `One case falls from ${percent(from)} to ${percent(to)}`,
  fall: [from, to],
  least,
})
const five = (row, apart) => ({
  ...row,
  name: `${row.name}, five items that fail ${apart ? 'apart' : 'together'}`,
  items: 5,
  apart,
})

const ROWS = [
  ...PASS_RATES.map(({ model, rates }) => ({
    name: `Unchanged, ${model}`,
    rates,
    most: 0.01,
    mostCost: mostCost(model),
  })),
  unchanged(0.95, 0.01),
  unchanged(0.9, 0.01),
  unchanged(0.8, 0.01),
  unchanged(0.6, 0.05),
  five(unchanged(0.8, 0.01)),
  five(unchanged(0.9, 0.01), true),
  falls(0.95, 0.2, 0.92),
  falls(0.8, 0.1, 0.88),
  falls(0.95, 0.5, 0.58),
  five(falls(0.95, 0.2, 0.92)),
]
const GATES = {
  '`gate --live`': {},
  ...(process.argv.includes('--all') && {
    'With `gate.strict`': { isStrict: true },
    'With no control': { hasControl: false },
  }),
}

const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`)
const heading = ['Pull request: blocked (diagnoses a case)', ...Object.keys(GATES)]
printRow(heading)
printRow(heading.map(() => '---'))
for (const row of ROWS) {
  const results = Object.values(GATES).map((gate) => simulate(row, gate))
  printRow([row.name, ...results.map(({ blocked, cost }) => `${(100 * blocked).toFixed(1)}% (${cost.toFixed(2)})`)])
  const [{ blocked, cost }] = results
  if (blocked > row.most || blocked < row.least || cost > row.mostCost) {
    console.error(`Target missed. ${row.name}`)
    process.exitCode = 1
  }
}
