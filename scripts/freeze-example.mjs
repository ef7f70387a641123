// Stages the invented incident of examples/disk-full on a real API server, then freezes and records it again.
// It needs a build, and etcd, kube-apiserver, kubectl and openssl on PATH.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { ago, podOf, shop, startCluster } from '../tests/support/cluster.mjs'

const cwd = 'examples/disk-full'
const served = (count, line) => Array.from({ length: count }, (_, index) => line(index))
const LOGS = {
  checkout: ['INFO starting checkout 4.2.1', 'INFO connecting to the database'],
  'checkout previous': [
    'INFO starting checkout 4.2.1',
    'INFO connecting to the database',
    'WARN retrying in 2s',
    'ERROR cannot write to orders-db:5432: the database system is in recovery mode',
  ],
  catalog: served(12, (index) => `INFO GET /products/${4100 + index * 7} 200 ${11 + (index % 5)}ms`),
  postgres: [
    ...served(4, (index) => `LOG:  checkpoint complete: wrote ${900 + index * 310} buffers`),
    'PANIC:  could not write to file "pg_wal/xlogtemp.41": No space left on device',
    'LOG:  all server processes terminated; reinitializing',
  ],
}
const started = Date.now()
const cluster = await startCluster(({ container, previous }) =>
  LOGS[previous ? `${container} previous` : container]?.map((line, index, all) => [
    started - (all.length - index) * 20_000,
    line,
  ]),
)

const container = (name, more) => ({ name, image: `example.test/${name}:1`, ...more })
const checkout = podOf('shop', 'checkout-6f9c7-x2k4q', { app: 'checkout' }, [
  container('checkout', { resources: { limits: { memory: '256Mi' } } }),
])
Object.assign(checkout.status.containerStatuses[0], {
  ready: false,
  restartCount: 14,
  state: { waiting: { reason: 'CrashLoopBackOff' } },
  lastState: { terminated: { exitCode: 1, reason: 'Error', finishedAt: ago(90) } },
})
checkout.status.conditions = [{ type: 'Ready', status: 'False' }]
const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'orders-data' } }]
const objects = [
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } },
  checkout,
  podOf('shop', 'catalog-58d4b-m7wzt', { app: 'catalog' }, [container('catalog')]),
  podOf(
    'shop',
    'orders-db-0',
    { app: 'orders-db' },
    [container('postgres', { volumeMounts: [{ name: 'data', mountPath: '/data' }] })],
    { volumes },
  ),
  shop('v1', 'Service', 'orders-db', { spec: { selector: { app: 'orders-db' }, ports: [{ port: 5432 }] } }),
  shop('v1', 'PersistentVolumeClaim', 'orders-data', {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '5Gi' } } },
    status: { phase: 'Bound' },
  }),
  shop('v1', 'Event', 'checkout.backoff', {
    type: 'Warning',
    reason: 'BackOff',
    message: 'Back-off restarting failed container checkout',
    count: 52,
    firstTimestamp: ago(3000),
    lastTimestamp: ago(60),
    involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: checkout.metadata.name },
  }),
  // The on-call may read the namespace and the nodes, which also keeps the example small.
  shop('rbac.authorization.k8s.io/v1', 'Role', 'on-call', {
    rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }],
  }),
  shop('rbac.authorization.k8s.io/v1', 'RoleBinding', 'on-call', {
    roleRef: { kind: 'Role', name: 'on-call' },
    subjects: [{ kind: 'User', name: 'viewer' }],
  }),
  {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'on-call' },
    rules: [{ apiGroups: [''], resources: ['nodes', 'namespaces'], verbs: ['list'] }],
  },
  {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: 'on-call' },
    roleRef: { kind: 'ClusterRole', name: 'on-call' },
    subjects: [{ kind: 'User', name: 'viewer' }],
  },
]
for (const object of objects) await cluster.create(object)

fs.rmSync(path.join(cwd, 'fixtures'), { recursive: true, force: true })
const env = {
  PATH: process.env.PATH,
  HOME: path.dirname(cluster.kubeconfig('viewer')),
  KUBECONFIG: cluster.kubeconfig('viewer'),
}
const replayer = async (...args) =>
  console.log(
    (await promisify(execFile)(process.execPath, [path.resolve('dist/src/cli/main.js'), ...args], { cwd, env })).stdout,
  )
await replayer('freeze', 'INC-204', '--kubernetes', '--namespace', 'shop')
cluster.stop()
await replayer('record')
