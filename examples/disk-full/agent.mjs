// A scripted stand-in for an agent: no model is behind it. It takes a step only where its skill asks for that step, and
// says only what the cluster told it. It reads the API at KUBECONFIG directly, so it needs no kubectl.
import fs from 'node:fs'
import { text } from 'node:stream/consumers'

const question = await text(process.stdin)
const { server } = JSON.parse(fs.readFileSync(process.env.KUBECONFIG, 'utf8')).clusters[0].cluster
const calls = []

function note(name, args, result) {
  calls.push({ id: String(calls.length), name, arguments: args, status: 'completed', result })
  return result
}

const get = (route) => fetch(`${server}/api/v1/namespaces/shop/${route}`)
const list = async (route) => (await (await get(route)).json()).items

async function readLog(pod, previous) {
  const log = await (await get(`pods/${pod}/log?tailLines=8&previous=${previous}`)).text()
  return note('read_log', { pod, previous }, log)
    .split('\n')
    .findLast((line) => /ERROR|PANIC/.test(line))
}

const path = 'skills/crashloop/SKILL.md'
const skill = fs.existsSync(path) ? note('read_file', { path }, fs.readFileSync(path, 'utf8')) : ''
const pods = (await list('pods'))
  .map(({ metadata, status }) => ({ name: metadata.name, restarts: status.containerStatuses[0].restartCount }))
  .sort((a, b) => b.restarts - a.restarts)
note('list_pods', { namespace: 'shop' }, pods.map(({ name, restarts }) => `${name} ${restarts} restarts`).join('\n'))
if (skill.includes('events')) {
  const events = await list('events?fieldSelector=type=Warning')
  note(
    'list_events',
    { namespace: 'shop' },
    events.map((event) => `${event.involvedObject.name}: ${event.message}`).join('\n'),
  )
}
const [victim, ...others] = pods
const error = await readLog(victim.name, skill.includes('--previous'))
const named = skill.includes('another service') && others.find(({ name }) => error?.includes(name.replace(/-\d+$/, '')))
const cause = named && (await readLog(named.name, false))

let answer = `\`${victim.name}\` has restarted ${victim.restarts} times. Its log shows no error, so it may be short of memory.`
if (error) answer = `\`${victim.name}\` exits as it starts:\n\n> ${error}`
if (cause) answer += `\n\nThe cause is in \`${named.name}\`:\n\n> ${cause}`
const messages = [
  { role: 'user', content: question },
  { role: 'assistant', content: answer, tool_calls: calls },
]
console.log(JSON.stringify({ messages }))
