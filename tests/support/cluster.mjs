// A real Kubernetes API server on loopback. Only its kubelet is a stand-in. It needs etcd, kube-apiserver and openssl on PATH.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import https from 'node:https'
import net from 'node:net'
import os from 'node:os'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'

/** Made-up tokens. `viewer` may do only what a test grants it. */
export const TOKENS = { admin: 'made-up-admin-token', viewer: 'made-up-viewer-token' }

export async function freePort() {
  const probe = net.createServer()
  await once(probe.listen(0, '127.0.0.1'), 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  return port
}

export const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString().replace(/\.\d+Z/, 'Z')

/** `logOf({ namespace, pod, container, previous })` gives a list of [milliseconds, line], or nothing where there is no log. */
function kubelet(keys, logOf) {
  return https.createServer(keys, (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'https://127.0.0.1')
    const [, , namespace, pod, container] = pathname.split('/')
    const { previous, tailLines, sinceSeconds, sinceTime, timestamps, limitBytes } = Object.fromEntries(searchParams)
    const lines = logOf({ namespace, pod, container, previous: previous === 'true' })
    const waiting = `container "${container}" in pod "${pod}" is waiting to start: ContainerCreating`
    if (!lines)
      return response
        .writeHead(400)
        .end(previous ? `previous terminated container "${container}" in pod "${pod}" not found` : waiting)
    const since = sinceTime ? Date.parse(sinceTime) : sinceSeconds ? Date.now() - sinceSeconds * 1000 : 0
    const stamp = (time) => (timestamps ? `${new Date(time).toISOString().replace('Z', '000000Z')} ` : '')
    const wanted = lines.slice(tailLines ? Math.max(0, lines.length - tailLines) : 0).filter(([time]) => time >= since)
    response.end(
      Buffer.from(wanted.map(([time, line]) => `${stamp(time)}${line}\n`).join('')).subarray(
        0,
        Number(limitBytes) || undefined,
      ),
    )
  })
}

export async function startCluster(logOf, context = 'staging') {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-cluster-'))
  const inFolder = { cwd: folder, stdio: 'ignore' }
  const subject = ['-subj', '/CN=loopback', '-addext', 'subjectAltName=IP:127.0.0.1']
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject, '-keyout', 'key', '-out', 'cert'],
    inFolder,
  )
  const [key, cert] = ['key', 'cert'].map((name) => fs.readFileSync(path.join(folder, name)))
  const node = kubelet({ key, cert }, logOf)
  await once(node.listen(0, '127.0.0.1'), 'listening')
  const [etcd, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`]
  const port = await freePort()
  const server = `https://127.0.0.1:${port}`
  fs.writeFileSync(path.join(folder, 'tokens'), `${TOKENS.admin},admin,1,system:masters\n${TOKENS.viewer},viewer,2\n`)
  const flags = (all) => Object.entries(all).map(([name, value]) => `--${name}=${value}`)
  const children = [
    spawn(
      'etcd',
      flags({
        'listen-client-urls': etcd,
        'advertise-client-urls': etcd,
        'listen-peer-urls': peer,
        'unsafe-no-fsync': true,
      }),
      inFolder,
    ),
    spawn(
      'kube-apiserver',
      flags({
        'etcd-servers': etcd,
        'bind-address': '127.0.0.1',
        'advertise-address': '127.0.0.1',
        'secure-port': port,
        'tls-cert-file': 'cert',
        'tls-private-key-file': 'key',
        'token-auth-file': 'tokens',
        'authorization-mode': 'RBAC',
        'service-account-issuer': 'loopback',
        'service-account-key-file': 'key',
        'service-account-signing-key-file': 'key',
        'service-cluster-ip-range': '10.96.0.0/16',
        'endpoint-reconciler-type': 'none',
        'disable-admission-plugins': 'ServiceAccount',
        'kubelet-preferred-address-types': 'InternalIP',
      }),
      inFolder,
    ),
  ]
  const agent = new https.Agent({ ca: cert, keepAlive: true })

  async function ask(method, route, body) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'
    const headers = { authorization: `Bearer ${TOKENS.admin}`, 'content-type': type, 'user-agent': 'deployer' }
    const [response] = await once(
      https.request(server + route, { method, headers, agent }).end(JSON.stringify(body)),
      'response',
    )
    const said = await text(response)
    if (response.statusCode >= 300) throw new Error(`${method} ${route}: ${said}`)
    return JSON.parse(said)
  }

  async function persist(work) {
    for (let tries = 0; ; tries++) {
      try {
        return await work()
      } catch (error) {
        if (tries > 600 || !/ECONN|socket hang up|404|401|403|429|503/.test(String(error))) throw error
        await sleep(200)
      }
    }
  }

  /** Creates an object, with its status. A `plural` beside its kind names an irregular resource. */
  async function create({ status, plural, ...object }) {
    const {
      apiVersion,
      kind,
      metadata: { name, namespace },
    } = object
    const resource = plural ?? kind.toLowerCase().replace(/s$/, 'se').concat('s')
    const route = `/api${apiVersion.includes('/') ? 's' : ''}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${resource}`
    const made = await persist(() => ask('POST', route, object))
    return status ? ask('PATCH', `${route}/${name}/status`, { status }) : made
  }

  function kubeconfig(user = 'admin', namespace = undefined) {
    const file = path.join(folder, `${user}.kubeconfig`)
    const clusters = [{ name: context, cluster: { server, 'certificate-authority-data': cert.toString('base64') } }]
    const contexts = [{ name: context, context: { cluster: context, user, namespace } }]
    const users = [{ name: user, user: { token: TOKENS[user] } }]
    fs.writeFileSync(
      file,
      JSON.stringify({ apiVersion: 'v1', kind: 'Config', 'current-context': context, clusters, contexts, users }),
    )
    return file
  }

  function stop() {
    process.off('exit', stop)
    for (const child of children) child.kill('SIGKILL')
    agent.destroy()
    node.close().closeAllConnections()
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }

  process.on('exit', stop)
  await persist(() => ask('GET', '/api/v1/namespaces/default'))
  const resources = { cpu: '4', memory: '16Gi', pods: '110' }
  await create({
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: 'node-1' },
    status: {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: node.address().port } },
      conditions: [{ type: 'Ready', status: 'True' }],
      capacity: resources,
      allocatable: resources,
    },
  })
  return { create, ask, kubeconfig, stop }
}

/** An object in the namespace `shop`. */
export const shop = (apiVersion, kind, name, rest) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop' },
  ...rest,
})

/** A running pod, with `more` over its spec. */
export function podOf(namespace, name, labels, containers, more = {}) {
  const statusOf = ({ name: container, image }) => ({
    name: container,
    image,
    imageID: '',
    ready: true,
    restartCount: 0,
    state: { running: { startedAt: ago(200_000) } },
  })
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, labels },
    spec: { nodeName: 'node-1', containers, ...more },
    status: {
      phase: 'Running',
      podIP: '127.0.0.2',
      conditions: [{ type: 'Ready', status: 'True' }],
      containerStatuses: containers.map(statusOf),
    },
  }
}
