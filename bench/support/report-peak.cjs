// Preloaded into a timed process, so that its memory needs no sampling. Worker threads count towards the same peak.
const fs = require('node:fs')
const { isMainThread } = require('node:worker_threads')

// On Linux, maxRSS starts at the size of the process that spawned this one.
const peakKilobytes = () =>
  process.platform === 'linux'
    ? /VmHWM:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1]
    : process.resourceUsage().maxRSS

if (isMainThread) process.on('exit', () => fs.writeSync(2, `\npeak-rss-kB ${peakKilobytes()}\n`))
