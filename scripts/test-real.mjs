// Runs tests/real in isolation. It installs nothing, and looks for clients only in the folder that REAL_CLIENTS names,
// and for kubectl only in that of REAL_KUBERNETES.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import which from 'which'

const read = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {})
const versions = Object.entries(read('tests/real/versions.json'))
const folder = process.env.REAL_CLIENTS && path.resolve(process.env.REAL_CLIENTS)
const kubernetes = process.env.REAL_KUBERNETES && path.resolve(process.env.REAL_KUBERNETES)
const installed = (name) => folder && read(path.join(folder, 'node_modules', name, 'package.json')).version

const lacking = [
  process.platform !== 'linux' && 'Linux, for its network namespaces',
  Number.parseInt(process.versions.node, 10) < 22 && `Node 22 or later (this is ${process.version})`,
  ...['unshare', 'rg', 'bwrap', 'prometheus', 'promtool', 'openssl', 'curl'].map(
    (name) => !which.sync(name, { nothrow: true }) && `${name} on PATH`,
  ),
  !which.sync('ip', { nothrow: true, path: `${process.env.PATH}:/usr/sbin:/sbin` }) && 'ip, from iproute2',
  !['etcd', 'kube-apiserver', 'kubectl'].every(
    (name) => kubernetes && fs.existsSync(path.join(kubernetes, 'bin', name)),
  ) &&
    `REAL_KUBERNETES, naming a folder that this made:
    micromamba create --prefix FOLDER --channel conda-forge etcd kubernetes-server kubernetes-client`,
  versions.some(([name, version]) => installed(name) !== version) &&
    `REAL_CLIENTS, naming a folder outside the project where this was run:
    npm install --prefix . --ignore-scripts ${versions.map((pair) => pair.join('@')).join(' ')}
    node node_modules/@anthropic-ai/claude-code/install.cjs
    node node_modules/opencode-ai/postinstall.mjs`,
].filter(Boolean)

if (lacking.length) {
  console.error(`npm run test:real needs:\n${lacking.map((need) => `- ${need}`).join('\n')}`)
  process.exit(2)
}

const given = Object.entries({ ...process.env, REAL_CLIENTS: folder, REAL_KUBERNETES: kubernetes }).filter(([name]) =>
  /^(REAL_|CI$|NO_COLOR$|REQUIRE_ALL_TESTS$)/.test(name),
)
const vitest = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run', '--config', 'tests/real/vitest.config.ts']
const args = [...given.map((pair) => pair.join('=')), ...vitest, ...process.argv.slice(2)]
process.exit(spawnSync('scripts/isolated.sh', args, { stdio: 'inherit' }).status ?? 1)
