import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { cases, printRow, startTable, whole, withRange } from './support/markdown.mjs'
import { promptfooSide, vitestEvalsSide, writeTranscript } from './support/peer-suites.mjs'
import { replaySide } from './support/suites.mjs'
import { manifestOf, REPO, removeProject, writeFiles } from './support/temporary-project.mjs'
import { inTurn, ratioOf, runPassing, runSide, WITHOUT_NETWORK } from './support/timing.mjs'
import { CHECKS, conversationOf } from './support/workload.mjs'

const PACKAGES = { promptfoo: '0.126', 'vitest-evals': '0.16', vitest: '4' }
const MOST_CASES = 1000
const TARGET_SIZES = [1, 100, 1000]
const LEAST_LEAD = 2

const METHOD = `Whole processes on one Node, in turn, with no network. Each reads the same 60 kB transcripts and grades the same 8 checks.
Times are medians, with their range. A ratio above 1 means that replay is faster.

- Neither peer parses a rubric, validates a recording, checks that it is fresh, reads the tools' results or writes a postmortem.
- promptfoo gets the answer and the calls from a custom provider. Its cache, results database and table are off.
- vitest-evals runs one module, on threads without isolation. It reports a test per case, where replay reports one per check.`

/** Throws where the comparison cannot be made, before any time is spent. */
export function requireComparable(folder) {
  if (path.relative(REPO, folder).split(path.sep)[0] !== '..') {
    throw new Error(`${folder} is inside the project. Give --peers a folder outside it.`)
  }
  const [command, ...flags] = WITHOUT_NETWORK
  if (spawnSync(command, [...flags, 'true']).status !== 0) {
    throw new Error('promptfoo calls home, and `unshare -n` does not work here. Compare the peers on Linux, as root.')
  }
  if (process.versions.node.localeCompare('22.22.0', 'en', { numeric: true }) < 0) {
    throw new Error('promptfoo needs Node 22.22 or later, and all sides share one Node. Run this with a newer one.')
  }
}

function install(folder) {
  const versionOf = (name) => {
    const installed = path.join(folder, 'node_modules', name)
    return fs.existsSync(path.join(installed, 'package.json')) ? manifestOf(installed).version : ''
  }
  const wanted = Object.entries(PACKAGES)
  if (!wanted.every(([name, version]) => versionOf(name).startsWith(`${version}.`))) {
    console.error(`Installing the peers in ${folder}.`)
    if (!fs.existsSync(path.join(folder, 'package.json'))) writeFiles(folder, { 'package.json': { private: true } })
    // Install scripts would run the peers' code with the network up.
    const flags = ['--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund']
    execFileSync('npm', ['install', ...flags, ...wanted.map((pair) => pair.join('@'))], { cwd: folder, stdio: 'pipe' })
  }
  return wanted.map(([name]) => `${name} ${versionOf(name)}`).join(', ')
}

async function requireEveryCheckGraded(promptfoo, size) {
  await runPassing({ ...promptfoo, args: [...promptfoo.args, '--output', 'graded.json'] })
  const { results } = JSON.parse(fs.readFileSync(path.join(promptfoo.root, 'graded.json'), 'utf8')).results
  const passes = results.flatMap(({ gradingResult }) => gradingResult.componentResults).filter(({ pass }) => pass)
  assert.equal(passes.length, size * CHECKS, 'promptfoo did not grade every check.')
}

/** A forbidden call breaks only the last check, so a peer that notices it in the last case has graded to the end. */
async function requireFaultCaught(peer, size) {
  const conversation = conversationOf(size - 1)
  conversation.messages[1].tool_calls.at(-1).name = 'drop_table'
  writeTranscript(peer.root, size - 1, conversation)
  const { code, output } = await runSide(peer)
  assert.ok(code !== 0 && output.includes(' 1 failed'), `A peer missed a forbidden call:\n${output.slice(-2000)}`)
}

export async function measure({ sizes, rounds = 5, peers }) {
  const method = `${METHOD}\n\nInstalled: ${install(peers)}. Rounds: ${rounds}.`
  const modules = path.join(peers, 'node_modules')
  startTable('Peers', method, [
    'Cases',
    'Replay, s',
    'promptfoo, s',
    'Ratio',
    'vitest-evals, s',
    'Ratio',
    'Peak RSS of each, MB',
  ])
  const targets = []
  for (const size of sizes.filter((size) => size <= MOST_CASES)) {
    const sides = [{ ...replaySide(size), offline: true }, promptfooSide(modules, size), vitestEvalsSide(modules, size)]
    const results = await inTurn(sides, rounds)
    await requireEveryCheckGraded(sides[1], size)
    for (const peer of sides.slice(1)) await requireFaultCaught(peer, size)
    for (const { root } of sides) removeProject(root)
    const [replay, ...others] = results
    printRow([
      whole(size),
      withRange(replay),
      ...others.flatMap((peer) => [withRange(peer), ratioOf(peer, replay).toFixed(2)]),
      results.map(({ megabytes }) => whole(megabytes)).join(' / '),
    ])
    if (!TARGET_SIZES.includes(size)) continue
    const lead = ratioOf(others[0], replay)
    targets.push([
      `${cases(size)} at least ${LEAST_LEAD} times as fast as promptfoo`,
      lead.toFixed(2),
      lead >= LEAST_LEAD,
    ])
  }
  return targets
}
