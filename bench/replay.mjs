import assert from 'node:assert/strict'
import { cases, printRow, startTable, whole, withRange } from './support/markdown.mjs'
import { floorSide, replaySide } from './support/suites.mjs'
import { removeProject, writeFiles } from './support/temporary-project.mjs'
import { inTurn, ratioOf, runSide } from './support/timing.mjs'
import { CHECKS } from './support/workload.mjs'

const MOST_OVER_FLOOR = { 1: 1.6, 100: 1.9, 1000: 3 }
const MOST_GROWTH = 11
const MOST_MEGABYTES = 1500

const METHOD = `Whole \`vitest run --reporter=dot\` processes. A case is 8 checks on a 60 kB transcript. The floor is one module with as
many empty tests, on threads without isolation, run in turn with the replay. Times are medians, with their range, and the
ratio is the median of each round's. The first run, which writes the postmortems, is shown apart, and so is one in which
a new skill has made every test stale.`

/** Short runs are noisier, and cheaper to repeat. */
function roundsFor(size) {
  if (size < 1000) return 11
  return size < 10_000 ? 5 : 2
}

async function allStale(side, size) {
  writeFiles(side.root, { 'skills/new/SKILL.md': 'Check the locks first.\n' })
  const run = await runSide(side)
  assert.ok(run.output.includes(`: ${size * CHECKS} stale`), `Not every test was stale:\n${run.output.slice(-2000)}`)
  return run
}

const once = ({ seconds, megabytes }) => `${seconds.toFixed(2)} s, ${whole(megabytes)} MB`

function largeSuiteTargets(large, small) {
  if (!large) return []
  const peak = Math.max(large.megabytes, large.first.megabytes)
  const memory = [`10,000 cases under ${whole(MOST_MEGABYTES)} MB`, `${whole(peak)} MB`, peak < MOST_MEGABYTES]
  if (!small) return [memory]
  const growth = large.seconds / small.seconds
  return [[`10,000 cases within ${MOST_GROWTH} times 1,000`, growth.toFixed(2), growth <= MOST_GROWTH], memory]
}

export async function measure({ sizes, rounds }) {
  const columns = [
    'Cases',
    'Rounds',
    'Replay, s',
    'Floor, s',
    'Ratio',
    'Peak RSS, MB',
    "Floor's RSS, MB",
    'First run',
    'All stale',
  ]
  startTable('Replay', METHOD, columns)
  const [targets, replays] = [[], {}]
  for (const size of sizes) {
    const sides = [replaySide(size), floorSide(size)]
    const [replay, floor] = await inTurn(sides, rounds ?? roundsFor(size))
    const stale = await allStale(sides[0], size)
    for (const { root } of sides) removeProject(root)
    const [ratio, most] = [ratioOf(replay, floor), MOST_OVER_FLOOR[size]]
    printRow([
      whole(size),
      replay.times.length,
      withRange(replay),
      withRange(floor),
      ratio.toFixed(2),
      whole(replay.megabytes),
      whole(floor.megabytes),
      once(replay.first),
      once(stale),
    ])
    if (most) targets.push([`${cases(size)} within ${most} times the floor`, ratio.toFixed(2), ratio <= most])
    replays[size] = replay
  }
  return [...targets, ...largeSuiteTargets(replays[10_000], replays[1000])]
}
