import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { project, rubric } from '../support/project.ts'
import { pathOf } from '../transcript/captures.ts'

const listing = (...commands) =>
  project({ 'cases/A/expected.md': rubric('`says: scan`'), 'replayer.yaml': { tools: { commands } } })
const replayer = (p, ...args) => p.start('replayer', args).done

test.each(['claude-code/tools/session.jsonl', 'codex/direct/stream.jsonl', 'opencode/tools/stream.jsonl'])(
  "a past run's commands answer again, without the client's own words: %s",
  async (name) => {
    const p = listing('cat')
    expect((await replayer(p, 'freeze', 'A', '--from', pathOf(name))).stdout).toMatch(/Could not use \d calls?, as/)
    expect(await replayer(p, 'thaw', 'A', '--', 'sh', '-c', 'cat plan.txt; cat missing.txt')).toMatchObject({
      stdout: 'TableFullScan\n',
      stderr: expect.stringMatching(/^cat: missing.txt: No such file or directory\n/),
      code: 1,
    })
  },
)

test('a command in a pipe is named and not kept, since its own output is not known', async () => {
  const p = listing('yes')
  const refused = await replayer(p, 'freeze', 'A', '--from', pathOf('claude-code/large-result/stream.jsonl'))
  expect(refused.code).toBe(2)
  expect(refused.stderr).toMatch(/a pipe.*yes \\"slow query/)
  expect(fs.existsSync(path.join(p.root, 'fixtures/A/snapshot'))).toBe(false)
})

// The captured call, with other words of the client's in place of its output.
test.each([
  ['Error: result (91,000 characters) exceeds maximum allowed tokens.', 125, ''],
  ['Command did not complete within its 120s timeout and was moved to the background', 125, ''],
  ['<tool_use_error>Sibling tool call errored</tool_use_error>', 125, ''],
  ['Exit code 137\nTable', 125, ''],
  [
    'TableFullScan\nShell cwd was reset to /shop\n\n<system-reminder>\nBe brief.\n</system-reminder>',
    0,
    'TableFullScan\n',
  ],
])("a client's notice is not kept as the tool's answer: %j", async (result, code, stdout) => {
  const p = listing('cat')
  const text = fs.readFileSync(pathOf('claude-code/tools/stream.jsonl'), 'utf8')
  p.write({ 'run.jsonl': text.replaceAll('"TableFullScan"', JSON.stringify(result)) })
  await replayer(p, 'freeze', 'A', '--from', 'run.jsonl')
  expect(await replayer(p, 'thaw', 'A', '--', 'cat', 'plan.txt')).toMatchObject({ code, stdout })
})

test('import points to freeze --from until the case has a snapshot', async () => {
  const [p, file] = [listing('cat'), pathOf('claude-code/tools/session.jsonl')]
  expect((await replayer(p, 'import', file, '--case', 'A')).output).toContain('replayer freeze A --from')
  await replayer(p, 'freeze', 'A', '--from', file)
  const again = await replayer(p, 'import', file, '--case', 'A')
  expect(again.code).toBe(0)
  expect(again.output).not.toContain('--from')
})
