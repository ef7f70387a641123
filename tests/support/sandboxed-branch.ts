import { project, rubric, skill } from './project.ts'

export const GUIDE = 'skills/disk/SKILL.md'

/** An agent that finds the cause where the expression `right` holds. It prints a transcript with one call and a cost. */
export const agentThat = (right, cost = 0.25) => `import fs from 'node:fs'
const text = fs.readFileSync('${GUIDE}', 'utf8')
const prompt = fs.readFileSync(0, 'utf8')
const { REPLAYER_CASE: id, REPLAYER_TRIAL: trial, REPLAYER_ROUND: round, MOOD: mood = '' } = process.env
const isRight = ${right}
const steps = [{ type: 'call', name: isRight ? 'df' : 'ping', arguments: {}, status: 'ok', result: 'done' }]
const rounds = [{ message: prompt, steps, answer: { text: isRight ? 'The disk is full.' : 'No idea.' } }]
console.log(JSON.stringify({ showsCalls: true, rounds, usage: { inputTokens: 900, outputTokens: 100, cost: ${cost} } }))
`

export const SANDBOXED = {
  target: { type: 'command', command: ['node', 'agent.mjs'], isolate: true, env: ['MOOD'] },
  followUps: 0,
}

/** A recorded project on a branch of main, whose agent runs in a sandbox. */
export async function sandboxedBranch(right, files = {}) {
  const p = project(
    {
      'agent.mjs': agentThat(right),
      'replayer.yaml': SANDBOXED,
      [GUIDE]: skill('disk', 'Run df.'),
      'cases/A/expected.md': rubric('Finds the cause `says: full`'),
      ...files,
    },
    { MOOD: '' },
  )
  await p.cli(['record'])
  const commit = () => ['add -A', 'commit -qm Commit'].map((line) => p.git(...line.split(' ')))
  p.git('init', '-qb', 'main')
  commit()
  p.git('checkout', '-qb', 'change')
  const gate = (flags = '', MOOD = '') =>
    p.cli(['gate', '--base', 'main', ...flags.split(' ').filter(Boolean)], { MOOD })
  return {
    ...p,
    commit,
    gate,
    edit: (body) => p.write({ [GUIDE]: skill('disk', body) }),
    /** The exit code, then the first case's statuses and diagnoses. */
    async verdict(flags = '', mood = '') {
      const { code, stdout, stderr } = await gate(`${flags} --json`, mood)
      if (!stdout) throw new Error(stderr)
      const [{ items, diagnoses }] = JSON.parse(stdout).cases
      return [code, items.map(({ status }) => status).join(), diagnoses]
    },
  }
}
