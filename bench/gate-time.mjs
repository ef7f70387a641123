// How the offline gate's time grows with the number of changed skill files, each a skill of its own.
// Usage: npm run build && node bench/gate-time.mjs
import { execFileSync, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

const CLI = new URL('../dist/src/cli/main.js', import.meta.url).pathname

function seconds(count) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'replayer-bench-'))
  const put = (name, text) => {
    fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true })
    fs.writeFileSync(path.join(cwd, name), text)
  }
  const putSkills = (body) => {
    for (let at = 0; at < count; at++)
      put(`skills/s${at}/SKILL.md`, `---\nname: s${at}\ndescription: Skill ${at}.\n---\n\n${body} ${at}.\n`)
  }
  const git = (...args) =>
    execFileSync('git', ['-c', 'gc.auto=0', '-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...args], {
      cwd,
    })
  try {
    put('replayer.yaml', 'target: { type: command, command: [cat, run.json] }\n')
    const steps = [{ type: 'call', name: 'load_skill', arguments: { name: 's0' }, status: 'ok', result: 'done' }]
    put(
      'run.json',
      JSON.stringify({ showsCalls: true, rounds: [{ message: '', steps, answer: { text: 'It is orders.' } }] }),
    )
    put('cases/A/expected.md', '- [ ] `says: orders`\n')
    putSkills('Read source')
    execFileSync(process.execPath, [CLI, 'record'], { cwd, stdio: 'ignore' })
    for (const args of ['init -qb main', 'add .', 'commit -qm Base']) git(...args.split(' '))
    putSkills('Read with care')
    const began = performance.now()
    const { stdout } = spawnSync(process.execPath, [CLI, 'gate', '--base', 'main', '--json'], {
      cwd,
      maxBuffer: 1 << 28,
    })
    if (JSON.parse(stdout).skills.length !== count) throw new Error('The gate did not see every edit.')
    return (performance.now() - began) / 1000
  } finally {
    fs.rmSync(cwd, { recursive: true, force: true })
  }
}

for (const count of [200, 2000, 8000]) console.log(`${count} changed skill files: ${seconds(count).toFixed(1)} s`)
