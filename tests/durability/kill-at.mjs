// Preloaded into the CLI by scripts/crash-test.mjs. It counts the changes to files under the current folder, and sends
// the process SIGKILL at number KILL_AT. With KILL_AT=0 it only prints the count.
import fs from 'node:fs'

const at = Number(process.env.KILL_AT)
let count = 0

function moment(before = () => {}) {
  if (++count !== at) return
  before()
  process.kill(process.pid, 'SIGKILL')
}

for (const name of ['writeFileSync', 'renameSync', 'linkSync', 'copyFileSync', 'rmSync', 'mkdirSync']) {
  const real = fs[name]
  fs[name] = (file, ...rest) => {
    if (String(file).startsWith(process.cwd())) {
      moment()
      if (name === 'writeFileSync' && rest[0].length) moment(() => real(file, rest[0].slice(0, rest[0].length >> 1)))
    }
    return real(file, ...rest)
  }
}

process.on('exit', () => fs.writeSync(2, `\nmoments: ${count}\n`))
