// Real kubectl on a real API server, against the same commands on its snapshot.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { ago, podOf, shop, startCluster, TOKENS } from '../support/cluster.mjs'
import { project, rubric } from '../support/project.ts'

const SECRETS = {
  inSecret: 'Zq8-only-in-a-secret-41',
  inEnv: 'correct-horse-7-battery',
  inAnnotation: 'ghp_0123456789abcdefghijklmnopqrstuvwxyz',
  inConfigMap: 'configured-pass-99x',
  inLog: 'logged-Bearer-credential-0123456789',
  plainWord: 'wintermute',
  ofShop: 'Yp7-only-in-the-shop-52',
  inBinary: 'keystore-bytes-0042',
}
const started = Date.now()

function logOf({ pod, container, previous }) {
  if (pod === 'starting' || (previous && pod !== 'web-1')) return undefined
  if (pod === 'leaky')
    return [
      `connecting with ${SECRETS.inSecret}`,
      `tried ${SECRETS.plainWord}, ${SECRETS.ofShop}`,
      `Authorization: Bearer ${SECRETS.inLog}`,
    ].map((line) => [started, line])
  const hours = (index) => (index < 190 ? 2 : 0) + (200 - index) / 3600
  return Array.from({ length: 200 }, (_, index) => [
    started - hours(index) * 3_600_000,
    `${previous ? 'earlier ' : ''}${container} 请求 ${index}\r`,
  ])
}

function definition(group, kind, plural, scope, version = {}) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
    spec: {
      group,
      scope,
      names: { kind, plural, singular: `${plural}-one` },
      versions: [{ name: 'v1beta1', served: true, storage: true, schema, ...version }],
    },
  }
}

function objects() {
  const main = {
    name: 'app',
    image: 'example.test/web:1',
    ports: [{ containerPort: 80 }],
    resources: { limits: { memory: '64Mi' } },
  }
  const wired = {
    ...main,
    env: [
      { name: 'DB_PASSWORD', valueFrom: { secretKeyRef: { name: 'db-credentials', key: 'password' } } },
      { name: 'TOKEN_TTL', value: '3600' },
    ],
    envFrom: [{ secretRef: { name: 'db-credentials' } }],
    volumeMounts: [{ name: 'tls', mountPath: '/run/secrets/tls' }],
  }
  const token = { serviceAccountToken: { path: 'token', expirationSeconds: 3607 } }
  const volumes = [
    { name: 'tls', secret: { secretName: 'web-tls' } },
    { name: 'api', projected: { sources: [token] } },
  ]
  const web = { app: 'web', rank: '3' }
  const template = {
    metadata: { labels: web },
    spec: { containers: [wired], volumes, imagePullSecrets: [{ name: 'registry-login' }] },
  }
  const once = { template: { spec: { containers: [main], restartPolicy: 'Never' } } }
  const event = (name, type, reason, seconds) =>
    shop('v1', 'Event', `${name}.${reason.toLowerCase()}`, {
      type,
      reason,
      message: `${reason} happened`,
      count: 4,
      source: { component: 'kubelet' },
      involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name },
      firstTimestamp: ago(seconds * 2),
      lastTimestamp: ago(seconds),
    })
  const usage = { timestamp: ago(5), window: '15s' }
  const leaky = podOf('vault', 'leaky', {}, [{ ...main, env: [{ name: 'DB_PASSWORD', value: SECRETS.inEnv }] }])
  const applied = JSON.stringify({ stringData: { dsn: SECRETS.inSecret } })
  const tiered = { type: 'object', properties: { spec: { type: 'object', properties: { tier: { type: 'string' } } } } }
  return [
    ...['shop', 'shop-eu', 'vault', 'empty'].map((name) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name },
    })),
    shop('apps/v1', 'Deployment', 'web', {
      spec: { selector: { matchLabels: web }, template },
      status: { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 },
    }),
    shop('apps/v1', 'StatefulSet', 'db', { spec: { selector: { matchLabels: web }, template } }),
    shop('batch/v1', 'Job', 'migrate', { spec: once }),
    shop('batch/v1', 'CronJob', 'report', { spec: { schedule: '0 3 * * *', jobTemplate: { spec: once } } }),
    shop('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
      spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    }),
    shop('v1', 'Service', 'web', { spec: { selector: web, ports: [{ port: 80 }] } }),
    shop('v1', 'ServiceAccount', 'web', { secrets: [{ name: 'db-credentials' }] }),
    shop('v1', 'PersistentVolumeClaim', 'data', {
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    }),
    shop('networking.k8s.io/v1', 'Ingress', 'web', {
      spec: { tls: [{ secretName: 'web-tls' }], defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
    }),
    shop('v1', 'Secret', 'queue', { stringData: { dsn: SECRETS.ofShop } }),
    shop('v1', 'ConfigMap', 'limits', { data: { pool: '20', 'app.yaml': 'retries: 3\ntimeout: 5s\n' } }),
    podOf('shop', 'web-1', web, [wired, { ...main, name: 'proxy' }], {
      volumes,
      serviceAccountName: 'web',
      initContainers: [{ ...main, name: 'setup' }],
    }),
    podOf('shop', 'checkout-service-7b9', { app: 'checkout', rank: '9' }, [main]),
    { ...podOf('shop', 'starting', {}, [main]), status: { phase: 'Pending' } },
    podOf('shop-eu', 'web-2', web, [main]),
    event('web-1', 'Warning', 'BackOff', 200_000),
    event('starting', 'Normal', 'Pulling', 300_000),
    definition('example.test', 'Queue', 'queues', 'Namespaced', {
      schema: { openAPIV3Schema: tiered },
      selectableFields: [{ jsonPath: '.spec.tier' }],
      additionalPrinterColumns: [{ name: 'Tier', type: 'string', jsonPath: '.spec.tier' }],
    }),
    ...['gold', 'tin'].map((tier) => shop('example.test/v1beta1', 'Queue', tier, { spec: { tier } })),
    // The API server itself serves the metrics API here, as custom resources.
    definition('metrics.k8s.io', 'PodMetrics', 'pods', 'Namespaced'),
    definition('metrics.k8s.io', 'NodeMetrics', 'nodes', 'Cluster'),
    shop('metrics.k8s.io/v1beta1', 'PodMetrics', 'web-1', {
      plural: 'pods',
      ...usage,
      containers: [{ name: 'app', usage: { cpu: '250m', memory: '61Mi' } }],
    }),
    {
      apiVersion: 'metrics.k8s.io/v1beta1',
      kind: 'NodeMetrics',
      plural: 'nodes',
      metadata: { name: 'node-1' },
      ...usage,
      usage: { cpu: '1', memory: '4Gi' },
    },
    { ...leaky, metadata: { ...leaky.metadata, annotations: { note: `deployed with ${SECRETS.inAnnotation}` } } },
    {
      apiVersion: 'v1',
      kind: 'Secret',
      stringData: { dsn: SECRETS.inSecret, password: SECRETS.plainWord, upstream: 'checkout-service-7b9' },
      metadata: {
        name: 'db',
        namespace: 'vault',
        annotations: { 'kubectl.kubernetes.io/last-applied-configuration': applied },
      },
    },
    {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'app', namespace: 'vault' },
      data: { 'app.properties': `db.password=${SECRETS.inConfigMap}\n` },
      binaryData: { store: btoa(SECRETS.inBinary) },
    },
    shop('rbac.authorization.k8s.io/v1', 'Role', 'look', {
      rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['list'] }],
    }),
    shop('rbac.authorization.k8s.io/v1', 'RoleBinding', 'look', {
      roleRef: { kind: 'Role', name: 'look' },
      subjects: [{ kind: 'User', name: 'viewer' }],
    }),
    ...Array.from({ length: 300 }, (_, index) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `page-${index}`, namespace: 'shop-eu' },
    })),
  ]
}

const COMMANDS = `
get pods -A -o wide
get all -n shop --show-labels
get deploy,sts,job,cronjob,hpa,svc,sa,pvc,ing,cm -n shop -o yaml
get pods -n shop -o json
get pod web-1 -n shop
get pod web-1 -n shop -o jsonpath={.spec.containers[*].name}
get pods -n shop -o custom-columns=NAME:.metadata.name,NODE:.spec.nodeName
get pods -A --sort-by=.metadata.name -L app
get pods -A -l 'app in (web, checkout),rank!=9'
get pods -A -l '!app'
get pods -A -l 'rank>5'
get pods -n shop -l app=none
get pods -n empty
get pods -n absent
get pods -A --field-selector status.phase=Pending,spec.nodeName=node-1
get pods -A --field-selector metadata.namespace!=shop
get pods -A --field-selector spec.priority=1
get cm -A --chunk-size=40 --no-headers
get nodes -o wide
get nodes --field-selector spec.unschedulable=false
get ns shop
get clusterrole system:node -o yaml
get deploy absent -n shop
get pod absent -n shop --ignore-not-found
get nonsense
get deploy web -n shop --subresource=status
get events -n shop --field-selector type=Warning,involvedObject.name=web-1
get events.events.k8s.io -n shop
get events.events.k8s.io -n shop -o jsonpath='{range .items[*]}{.note} {.regarding.name} {.deprecatedCount}{end}'
events -n shop --types=Warning
get queues -n shop
get queues -A --field-selector spec.tier=gold -o yaml
get crd
get secrets -A
describe queue gold -n shop
describe pod web-1 -n shop
describe pods -n shop -l app=checkout
describe node node-1
describe ns shop
describe deploy,sts,job,cronjob,hpa,svc,sa,pvc,ing,cm -n shop
top pods -n shop --containers
top nodes
logs web-1 -n shop
logs web-1 -n shop -c proxy --tail=3 --timestamps
logs web-1 -n shop -c setup --since=30m
logs web-1 -n shop --since-time=${ago(3600)} --tail=4
logs web-1 -n shop --previous --limit-bytes=100
logs web-1 -n shop --all-containers --prefix --tail=1 | sort
logs web-1 -n shop -f --tail=0
logs -n shop -l app=checkout
logs deploy/web -n shop --tail=2
logs checkout-service-7b9 -n shop --previous
logs starting -n shop
logs web-1 -n shop -c absent
logs absent -n shop
rollout status deploy/web -n shop
rollout history deploy/web -n shop
wait --for=condition=Ready pod/web-1 -n shop --timeout=20s
api-resources -o wide
api-versions
version
config current-context
get --raw /readyz
`
  .trim()
  .split('\n')

let cluster
beforeAll(async () => {
  process.env.PATH = `${process.env.REAL_KUBERNETES}/bin:${process.env.PATH}`
  cluster = await startCluster(logOf)
  for (const object of objects()) await cluster.create(object)
})
afterAll(() => cluster?.stop())

const frozen = async (flags = [], files = {}, user = ['admin']) => {
  const p = project(
    { 'cases/A/expected.md': rubric('`says: web-1`'), ...files },
    { KUBECONFIG: cluster.kubeconfig(...user) },
  )
  const run = await p.cli(['freeze', 'A', '--kubernetes', ...flags])
  expect(run.code, run.output).toBe(0)
  return Object.assign(p, {
    said: run.output,
    thaw: (line) => p.start('replayer', ['thaw', 'A', '--', 'sh', '-c', line]).done,
  })
}

test('a freeze warns where the client could not read it', async () => {
  const saidWith = async (commands) =>
    (await frozen([], { 'replayer.yaml': { target: { type: 'claude-code' }, tools: { commands } } })).said
  expect(await saidWith([])).toContain('List kubectl under "tools.commands"')
  expect(await saidWith(['kubectl'])).not.toContain('tools.commands')
})

test(`${COMMANDS.length} commands give on the snapshot what they give on the cluster`, async () => {
  const p = await frozen()
  // kubectl may remark that a watch ended at once.
  const script = COMMANDS.map(
    (line) => `echo '=== '; kubectl ${line} 2>err; echo "exit $?"; grep -Ev '^Warning: v1 End|very short watch' err`,
  ).join('\n')
  const env = { PATH: process.env.PATH, HOME: p.home, KUBECONFIG: cluster.kubeconfig() }
  const live = await new Promise((resolve) =>
    execFile('sh', ['-c', script], { env, cwd: p.home, maxBuffer: 1e8 }, (_, out) => resolve(out)),
  )
  // Ages move with the clock, and so do the widths of their columns.
  const outputs = (text) =>
    text
      .replace(/\b(\d+[smhd]){1,2}\b/g, 'AGE')
      .replace(/ +/g, ' ')
      .split('=== \n')
      .slice(1)
  const [then, now] = [outputs(live), outputs((await p.thaw(script)).stdout)]
  expect(then.filter((output) => output.includes('exit 0')).length).toBe(COMMANDS.length - 8)
  for (const [index, line] of COMMANDS.entries()) expect.soft(now[index], line).toBe(then[index])
})

test('no secret reaches the disk, and a second freeze changes only its times and leases', async () => {
  const p = await frozen()
  const { stdout } = await p.thaw('kubectl describe secret,cm -n vault; kubectl logs leaky -n vault')
  expect(stdout).toMatch(/dsn: .*db\.password=\[REDACTED\].*connecting with \[REDACTED\]/s)
  const first = p.tree('fixtures')
  for (const secret of [...Object.values(SECRETS), TOKENS.admin])
    for (const spelling of [secret, btoa(secret)]) expect(JSON.stringify(first)).not.toContain(spelling)
  await p.cli(['freeze', 'A', '--kubernetes'])
  const ageless = (text = '') => text.replace(/"(\d+[smhd]){1,2}"/g, '')
  const changed = Object.entries(p.tree('fixtures')).filter(([name, text]) => ageless(text) !== ageless(first[name]))
  expect(
    changed.map(([name]) => path.basename(name)).filter((name) => !/^(snapshot|cluster|leases.*)\.json$/.test(name)),
  ).toEqual([])
  expect((await p.cli(['redact'])).output).toContain('Nothing stored holds text')
})

test.for([
  ['shop', 'vault'],
  ['vault', 'shop'],
])("a namespace's Secrets go from another's logs: %s, then %s", async ([first, second]) => {
  const p = await frozen(['--namespace', first])
  await p.cli(['freeze', 'A', '--kubernetes', '--namespace', second])
  expect((await p.thaw('kubectl logs leaky -n vault')).stdout).toContain('tried [REDACTED], [REDACTED]')
})

test('what is not held is a miss, a write is refused, and the command that is named adds a namespace', async () => {
  const p = await frozen(['--namespace', 'shop', '--max-log', '0.001'])
  const refused = [
    'get pods -n shop-eu',
    'get pod web-2 -n shop-eu',
    'get --raw /apis/autoscaling/v1/horizontalpodautoscalers',
    'auth can-i list pods --as=viewer',
    'explain pods',
    'delete pod web-1 -n shop',
    'scale deploy web -n shop --replicas=0',
    'exec web-1 -n shop -- true',
    'port-forward web-1 -n shop :80',
  ]
  for (const line of refused) {
    const { code, stdout, stderr } = await p.thaw(`kubectl ${line}`)
    expect.soft([code > 0, stdout, stderr], line).toEqual([true, '', expect.stringMatching(/not in this snapshot/)])
  }
  expect(await p.thaw('kubectl auth can-i list pods')).toMatchObject({
    stdout: 'yes\n',
    stderr: expect.stringContaining('what you may do is not in this snapshot'),
  })
  const partial = await p.thaw('kubectl get pods -A -w; kubectl logs web-1 -n shop -c app')
  expect(partial.stderr).toContain('Warning: this snapshot holds pods only in these namespaces: shop')
  expect(partial.stdout).toMatch(/web-1.*\[the start of this log was cut to fit.*\]\napp 请求 1\d\d\r\n/s)
  const [, add] = /add it +npx replayer (.*)/.exec((await p.thaw('kubectl get pods -n shop-eu')).stderr)
  expect((await p.cli(add.split(' '))).output).not.toContain('replaced')
  expect((await p.thaw('kubectl get pods -A -o name')).stdout).toMatch(/web-2.*web-1/s)
  expect((await p.cli(['freeze', 'A', '--kubernetes', '--namespace', 'shpo'])).stderr).toContain('Did you mean shop?')
})

test('a user who may list only the pods of one namespace gets those, and is told of the rest', async () => {
  const p = await frozen([], {}, ['viewer', 'shop'])
  expect(p.said).toMatch(
    /3 objects and 0 logs of staging, in shop\.\n.*Could not list .*not permitted.*\n.*Could not read 10 logs/,
  )
  expect((await p.thaw('kubectl get pods')).stdout).toContain('web-1')
  for (const line of ['get secrets', 'get nodes', 'logs web-1', 'describe pod web-1 2>&1 | grep Warning >&2'])
    expect((await p.thaw(`kubectl ${line}`)).stderr).toMatch(/not in this snapshot: .* could not be (listed|read)/)
})

test("a trial's kubectl reaches the snapshot by its full path, from a login shell, and with the real kubeconfig", async () => {
  const agent = `kubectl delete pod web-1 -n shop; bash -lc 'kubectl delete pod web-1 -n shop'
    "$(command -v kubectl)" --kubeconfig "${cluster.kubeconfig()}" delete pod web-1 -n shop --wait=false; kubectl get pods -n shop`
  const settings = {
    target: { type: 'command', command: ['sh', 'agent.sh'] },
    tools: { commands: ['kubectl'] },
    followUps: 0,
  }
  const p = await frozen([], { 'agent.sh': agent, 'replayer.yaml': settings })
  const run = await p.cli(['record'])
  expect(run.output).toMatch(/1 pass.*answered 1 of 4 calls.*missed +Kubernetes DELETE/s)
  expect((await cluster.ask('GET', '/api/v1/namespaces/shop/pods/web-1')).metadata.deletionTimestamp).toBeUndefined()
})

test('a Kubernetes MCP server that reads state runs against the snapshot', async () => {
  const command = [path.join(process.env.REAL_CLIENTS, 'node_modules/.bin/kubernetes-mcp-server')]
  const client = fs.readFileSync('tests/support/mcp-client.mjs')
  const p = await frozen([], {
    'client.mjs': client,
    'replayer.yaml': { tools: { mcp: { k8s: { command, reads: 'state', env: ['KUBECONFIG'] } } } },
  })
  const { stdout } = await p.thaw(
    `node client.mjs k8s pods_list '{}' pods_log '{"namespace":"shop","name":"web-1","container":"proxy"}' pods_delete '{"namespace":"shop","name":"web-1"}'`,
  )
  expect(stdout).toMatch(/web-2.*\n.*proxy 请求 199.*\n.*read-only/)
})

test('a cluster that is lost in a freeze leaves the old snapshot whole', async () => {
  const p = await frozen(['--namespace', 'shop'])
  const before = p.tree('fixtures')
  const run = p.start('replayer', ['freeze', 'A', '--kubernetes'])
  await expect.poll(() => fs.readdirSync(p.at('fixtures/A')).length, { interval: 1, timeout: 60_000 }).toBe(2)
  cluster.stop()
  expect([(await run.done).code, p.tree('fixtures')]).toEqual([2, before])
  expect(run.stderr).toContain('The connection to the cluster was lost')
})
