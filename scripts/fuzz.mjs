// Runs the property tests for longer: npm run fuzz -- [--seed N] [--scale N] [NAME…]
import { spawnSync } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: 'string', default: String(randomInt(2 ** 31)) }, scale: { type: 'string', default: '100' } },
})
if (!/^\d+$/.test(values.seed) || !/^[1-9]\d*$/.test(values.scale)) {
  console.error('--seed takes a whole number, and --scale one above zero.')
  process.exit(2)
}

console.log(`To repeat this run: npm run fuzz -- --seed ${values.seed} --scale ${values.scale}`)
const files = (positionals.length ? positionals : ['']).map((name) => `tests/properties/${name}`)
const { status } = spawnSync(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', '--testTimeout=0', ...files], {
  cwd: fileURLToPath(new URL('..', import.meta.url)),
  env: { ...process.env, FUZZ_SEED: values.seed, FUZZ_SCALE: values.scale },
  stdio: 'inherit',
})
process.exitCode = status ?? 1
