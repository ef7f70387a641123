import fs from 'node:fs'
import { cases, printRow, startTable, whole, withRange } from './support/markdown.mjs'
import { floorSide, replaySide } from './support/suites.mjs'
import { removeProject, temporaryProject, writeFiles } from './support/temporary-project.mjs'
import { inTurn, ratioOf } from './support/timing.mjs'
import { CHECKS } from './support/workload.mjs'

const MOST_OVER_FLOOR = { 1: 1.6, 100: 1.9, 1000: 3 }
const MOST_WHEN_STALE = 1.5
const MOST_GROWTH = 11
const MOST_MEGABYTES = 1500

const METHOD = `Whole \`vitest run --reporter=dot\` processes. A case is 8 checks on a 60 kB transcript. The floor is one module with as
many empty tests, on threads without isolation, run in turn with the replay. Times are medians, with their range, and the
ratio is the median of each round's. The first run, which writes the postmortems, is shown apart. A copy in which a new
skill has made every test stale runs in turn too.`

/** Short runs are noisier, and cheaper to repeat. */
function roundsFor(size) {
  if (size < 1000) return 11
  return size < 10_000 ? 5 : 2
}

/** The same suite, after a new skill has made every test stale. */
function staleSide(side, size) {
  const root = temporaryProject()
  fs.cpSync(side.root, root, { recursive: true, verbatimSymlinks: true })
  writeFiles(root, { 'skills/new/SKILL.md': 'Check the locks first.\n' })
  return { ...side, root, code: 1, passed: (output) => output.includes(`: ${size * CHECKS} stale`) }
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
    const green = replaySide(size)
    const sides = [green, floorSide(size), staleSide(green, size)]
    const [replay, floor, stale] = await inTurn(sides, rounds ?? roundsFor(size))
    const redRatio = ratioOf(stale, replay)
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
      `${withRange(stale)}: ${redRatio.toFixed(2)} times`,
    ])
    if (most) targets.push([`${cases(size)} within ${most} times the floor`, ratio.toFixed(2), ratio <= most])
    if (size >= 1000)
      targets.push([
        `${cases(size)}, all stale, within ${MOST_WHEN_STALE} times the green run`,
        redRatio.toFixed(2),
        redRatio <= MOST_WHEN_STALE,
      ])
    replays[size] = replay
  }
  return [...targets, ...largeSuiteTargets(replays[10_000], replays[1000])]
}
