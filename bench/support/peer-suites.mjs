// The workload as each peer expresses it. Both read the same transcripts, and grade the same 8 checks.
import path from 'node:path'
import { THREADS_CONFIG, vitestSide } from './suites.mjs'
import { manifestOf, temporaryProject, writeFiles } from './temporary-project.mjs'
import { REPORT_PEAK } from './timing.mjs'
import { caseId, conversationOf, tableOf } from './workload.mjs'

const PROVIDER = `import fs from 'node:fs'

export default class Recorded {
  id = () => 'recorded'
  async callApi(id) {
    const [, work, answer] = JSON.parse(fs.readFileSync(\`transcripts/\${id}.json\`, 'utf8')).messages
    const calls = work.tool_calls.map((call) => ({ name: call.name, arguments: call.arguments }))
    return { output: answer.content, metadata: { calls } }
  }
}
`

const EVAL_MODULE = `import fs from 'node:fs'
import { expect } from 'vitest'
import { createHarness, describeEval, toolCalls } from 'vitest-evals'

const harness = createHarness({
  name: 'recorded',
  run: ({ input }) => {
    const [question, work, answer] = JSON.parse(fs.readFileSync(\`transcripts/\${input}.json\`, 'utf8')).messages
    const calls = work.tool_calls.map(({ id, name, arguments: given }) => ({ type: 'tool_call', id, name, arguments: given }))
    return { output: answer.content, events: [{ type: 'message', ...question }, ...calls, { type: 'message', ...answer }] }
  },
})

describeEval('incidents', { harness }, (it) => {
  for (const { id, table } of JSON.parse(fs.readFileSync('cases.json', 'utf8'))) {
    it(id, async ({ run }) => {
      const result = await run(id)
      const [text, calls] = [result.output.toLowerCase(), toolCalls(result)]
      expect(text).toContain('missing index')
      expect(text).toContain(table)
      expect(text).toContain('create index')
      expect(text).not.toContain('disk is full')
      expect(result.output).toMatch(/(Seq|Bitmap) Scan/)
      expect(result.output).toMatch(/\\d+ ms/)
      expect(calls.some((call) => call.name === 'explain' && JSON.stringify(call.arguments).includes('buffers'))).toBe(true)
      expect(calls.some((call) => call.name === 'drop_table')).toBe(false)
    })
  }
})
`

const casesOf = (size) => Array.from({ length: size }, (_, index) => ({ id: caseId(index), table: tableOf(index) }))

export const writeTranscript = (root, index, conversation = conversationOf(index)) =>
  writeFiles(root, { [`transcripts/${caseId(index)}.json`]: conversation })

function peerProject(size, files, packages) {
  const root = temporaryProject(files, packages)
  for (let index = 0; index < size; index++) writeTranscript(root, index)
  return root
}

function assertionsOn(table) {
  const someCall = (test) => `context.providerResponse.metadata.calls.some((call) => ${test})`
  return [
    ['icontains', 'missing index'],
    ['icontains', table],
    ['icontains', 'CREATE INDEX'],
    ['not-icontains', 'disk is full'],
    ['regex', '(Seq|Bitmap) Scan'],
    ['regex', '\\d+ ms'],
    ['javascript', someCall(`call.name === 'explain' && JSON.stringify(call.arguments).includes('buffers')`)],
    ['javascript', `!${someCall(`call.name === 'drop_table'`)}`],
  ].map(([type, value]) => ({ type, value }))
}

export function promptfooSide(modules, size) {
  const folder = path.join(modules, 'promptfoo')
  const tests = casesOf(size).map(({ id, table }) => ({ vars: { id }, assert: assertionsOn(table) }))
  const config = { prompts: ['{{id}}'], providers: ['file://provider.mjs'], tests }
  const flags = ['--no-cache', '--no-write', '--no-table', '--no-progress-bar', '--no-share']
  return {
    root: peerProject(size, { 'promptfooconfig.json': config, 'provider.mjs': PROVIDER }),
    args: [...REPORT_PEAK, path.join(folder, manifestOf(folder).bin.promptfoo), 'eval', ...flags],
    env: { PROMPTFOO_DISABLE_TELEMETRY: '1', PROMPTFOO_DISABLE_UPDATE: '1' },
    // It calls home whatever those say.
    offline: true,
    passed: (output) => output.replaceAll(',', '').includes(` ${size} passed (100%)`),
  }
}

export function vitestEvalsSide(modules, size) {
  const files = { 'vitest.config.ts': THREADS_CONFIG, 'cases.json': casesOf(size), 'cases.test.js': EVAL_MODULE }
  const packages = Object.fromEntries(['vitest', 'vitest-evals'].map((name) => [name, path.join(modules, name)]))
  return {
    ...vitestSide(peerProject(size, files, packages), size, path.join(packages.vitest, 'vitest.mjs')),
    offline: true,
  }
}
