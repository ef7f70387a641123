// Freezes a real API server at two sizes, and serves each. It needs etcd, kube-apiserver, kubectl and openssl on PATH.
import assert from 'node:assert/strict'
import path from 'node:path'
import pLimit from 'p-limit'
import { podOf, startCluster } from '../tests/support/cluster.mjs'
import { printRow, startTable, whole } from './support/markdown.mjs'
import { REPO, temporaryProject } from './support/temporary-project.mjs'
import { REPORT_PEAK, runPassing } from './support/timing.mjs'

const LINES_A_POD = 800
const started = Date.now()
const lineOf = (pod, n) =>
  `level=info pod=${pod} msg="request served" path=/api/orders/${n * 7919} status=200 took=${n % 97}ms`.padEnd(93, '.')
const logOf = ({ pod, previous }) =>
  previous ? undefined : Array.from({ length: LINES_A_POD }, (_, n) => [started + n - LINES_A_POD, lineOf(pod, n)])

/** It prints when its first answer came, then lists every pod. */
const AGENT = `import fs from 'node:fs'
const { server } = JSON.parse(fs.readFileSync(process.env.KUBECONFIG)).clusters[0].cluster
await (await fetch(server + '/api/v1/namespaces/team-0/pods')).json()
const first = Date.now()
const { items } = await (await fetch(server + '/api/v1/pods')).json()
console.log('first', first, 'all', Date.now() - first, 'pods', items.length)`

async function replayer(root, env, args, passed) {
  const began = Date.now()
  const main = path.join(REPO, 'dist/src/cli/main.js')
  return { began, ...(await runPassing({ root, env, args: [...REPORT_PEAK, main, ...args], passed })) }
}

startTable('Snapshots', 'The first answer is timed from the start of the `replayer` process.', [
  'Pods',
  'Snapshot',
  'Freeze',
  'Memory',
  'First answer',
  'All pods',
  'Memory',
])
const cluster = await startCluster(logOf)
let made = 0
for (const pods of [200, 2000]) {
  for (let team = made / 100; team < pods / 100; team++)
    await cluster.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: `team-${team}` } })
  const env = Array.from({ length: 12 }, (_, n) => ({ name: `SETTING_${n}`, value: `value-${n}` }))
  const create = (n) =>
    cluster.create(
      podOf(`team-${Math.floor(n / 100)}`, `worker-${n}`, { app: `app-${n % 50}` }, [
        { name: 'app', image: 'example.test/app:1', env },
      ]),
    )
  await pLimit(8).map(
    Array.from({ length: pods - made }, (_, n) => made + n),
    create,
  )
  made = pods
  const root = temporaryProject({
    'agent.mjs': AGENT,
    'cases/A/expected.md': '- [ ] Lists them `says: pods`\n',
    'replayer.yaml': { target: { type: 'command', command: ['node', 'agent.mjs'], format: 'text' }, followUps: 0 },
  })
  const own = { HOME: temporaryProject(), KUBECONFIG: cluster.kubeconfig() }
  const freeze = await replayer(root, own, ['freeze', 'A', '--kubernetes'], (output) => output.includes(' holds '))
  const trial = await replayer(root, own, ['record'], (output) => output.includes('1 pass'))
  const { transcript } = (await import(path.join(root, 'fixtures/A/trial-1.json'), { with: { type: 'json' } })).default
  const [first, all, listed] = transcript.rounds[0].answer.text.join('').match(/\d+/g).map(Number)
  assert.equal(listed, pods)
  const size = /holds (\S+ MB)/.exec(freeze.output)[1]
  printRow([
    whole(pods),
    size,
    `${freeze.seconds.toFixed(1)} s`,
    `${whole(freeze.megabytes)} MB`,
    `${((first - trial.began) / 1000).toFixed(2)} s`,
    `${all} ms`,
    `${whole(trial.megabytes)} MB`,
  ])
}
cluster.stop()
