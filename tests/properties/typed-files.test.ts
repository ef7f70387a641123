import fs from 'node:fs'
import { expect, test } from 'vitest'
import { parseRubric } from '../../src/rubric/rubric.ts'
import { openProject } from '../../src/run/open-project.ts'
import { heldProfileTokens } from '../../src/target/investibook/profiles.ts'
import { loadImporter } from '../../src/transcript/import.ts'
import { callsOf } from '../../src/transcript/transcript.ts'
import { put, temporaryFolder } from '../support/project.ts'

const importTranscript = await loadImporter()

function folderWith(name, text) {
  const root = temporaryFolder()
  put(root, { [name]: text })
  return root
}
const open = (name, text) => openProject(folderWith(name, text), {})
const appended = (text, line) => `# ${'-'.repeat(70)}\n${text}${Buffer.from(line, 'utf16le')}`
const CASES = 'cases/cases.yaml'

test.each([
  ['replayer.yaml', 'trials:\u00a03\ntimeout: 5', ':1: this line has a no-break'],
  ['replayer.yaml', 'trials：3', ':1: this line has a full-width colon'],
  ['replayer.yaml', 'timeout: 5\ntrials：3', ':2: this line has a full-width colon'],
  ['replayer.yaml', 'redact:\n  - “cust-\\d+”', ':2: this line has curly quotes'],
  ['replayer.yaml', 'redact: ["\\bcust"]', 'Use single quotes'],
  ['replayer.yaml', 'redact: /cust/i', 'without slashes'],
  ['replayer.yaml', 'skills: [a，b]', 'full-width comma'],
  ['replayer.yaml', 'github:\n\trepo: a/b', ':2: this is not valid YAML (a tab'],
  ['replayer.yaml', appended('timeout: 5\n', 'trials: 3'), 'PowerShell'],
  [CASES, '- id: A\n  \u00a0trials: 3', ':2: this line has a no-break'],
  [CASES, '- id: A\u3000\n  trials: 3', ':1: this line has a no-break'],
  [CASES, 'cases:\n- id: A\n– id: B', ':3: this line has a typographic dash'],
  [CASES, '- {id: A, trials：3}', 'full-width colon'],
  [CASES, '- id: A\n  follow_ups: 0', 'Did you mean "followUps"?'],
  ['.env', appended('A=1\n', 'TOKEN=abc'), 'PowerShell'],
])('%s with %j is refused, with the cause', (name, text, cause) => {
  expect(() => open(name, text)).toThrow(cause)
})

test.each(['“慢查询”', '原因：磁盘，已满\u3000', 'Slow\u00a0query'])('a title may be %j', (title) => {
  expect(open(CASES, `- id: A\n  title: ${title}\n`).entries.get('A').title).toBe(title)
})

test.each([
  'export TOKEN=a-1',
  'set TOKEN=a-1',
  'SET "TOKEN=a-1"',
  '$env:TOKEN = "a-1"',
  'TOKEN＝a-1',
  'TOKEN=“a-1” # mine',
  '\tTOKEN\u00a0=\u00a0a-1\u3000',
  Buffer.from('\ufeffTOKEN=a-1\r\n', 'utf16le'),
])('.env may say %s', (text) => {
  expect(open('.env', text).env).toEqual({ TOKEN: 'a-1' })
})

test("a damaged profile file's tokens are still redacted", () => {
  const HOME = folderWith('.investibook/config.json', '{"profiles": {"a": {"token": "abcdefgh1",}}}')
  expect(heldProfileTokens({ HOME })).toEqual(['abcdefgh1'])
})

test('an item that PowerShell appended makes the rubric red', () => {
  const { items } = parseRubric(appended('- [ ] `says: a`\n', '- [ ] `says: b`'))
  expect(items[0].problem).toContain('PowerShell')
})

const load = (text) => importTranscript(text, { name: 'run.json' }).transcript
const sample = (name) => fs.readFileSync(new URL(`../samples/transcripts/${name}`, import.meta.url), 'utf8')

test.each(['atif.json', 'codex-rollout.jsonl'])('%s may keep the code fence that it was copied with', (name) => {
  expect(load(`\`\`\`json\n${sample(name)}\n\`\`\`\n`)).toEqual(load(sample(name)))
})

test.each(['NaN', 'Infinity', '-Infinity'])("Python's bare %s is kept as text", (word) => {
  const text = sample('claude-code-session.jsonl').replaceAll('"plan"', `[${word}, "${word}"]`)
  expect(callsOf(load(text).rounds)[0].arguments).toEqual({ column: [word, word] })
})

test.each(['Reading prompt from stdin...', '[INFO] started', '// mine'])('%j before a stream is named', (line) => {
  expect(() => load(`${line}\n${sample('codex-exec-json.jsonl')}`)).toThrow('line 1 is not JSON')
})
