import fs from 'node:fs'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { readTranscriptFile } from '../../src/transcript/import.ts'
import { callsOf } from '../../src/transcript/transcript.ts'
import { project } from '../support/project.ts'
import { capture, copyOfScene, linesOf, pathOf } from './captures.ts'

const Q = 'Why is it slow?'
const A = 'Stale statistics.'
const HINT = 'Look at the statistics.'
const STANDS = `${A} My conclusion stands.`

const session = (scene) => linesOf(`claude-code/${scene}/session`)
const stream = (scene) => linesOf(`claude-code/${scene}/stream`)
const holds = (text) => (line) => JSON.stringify(line).includes(text)
const user = (content, more) => ({ type: 'user', message: { role: 'user', content }, ...more })

/** Each scene's session, and its stream where that shows more or less than the session without its messages. */
const SCENES = {
  tools: [[`${Q} [Bash Read:error Bash:error Write:error] ${A}`]],
  skill: [[`/triage INC-7 [Skill] ${A}`]],
  mention: [[`Follow @.claude/skills/triage/SKILL.md [] ${A}`]],
  'unknown-skill': [[`/triag INC-7 [] ${A}`]],
  'forked-skill': [[`${Q} [Skill ^Bash] ${A}`, '/forked [^Bash] One line.']],
  resume: [[`${Q} [] A lock.`, `${HINT} [Bash] ${A}`]],
  rewind: [
    [`${Q} [] A lock.`, `${HINT} [Bash] ${A}`],
    ['[] A lock.', '[Bash] I removed the plan.', `[] ${A}`],
  ],
  subagent: [[`${Q} [Agent ^Bash:error ^Bash] ${A}`]],
  'background-subagent': [[`${Q} [Agent ^Bash] ${STANDS}`]],
  'wake-up': Array(2).fill([`${Q} [Bash:error Bash] ${STANDS}`]),
  'stop-hook': [[`${Q} [Bash] ${STANDS}`]],
  'large-result': [[`${Q} [Bash] ${A}`]],
  compaction: [[`${Q} [] A lock.`, 'Fix it. [Bash] Done.', `${HINT} [] ${A}`]],
  hint: Array(2).fill([`${Q} [Bash]`, `${HINT} [Bash] ${A}`]),
  question: [
    [`${Q} [AskUserQuestion]`, `${HINT} [Write:error]`, `Write nothing. [] ${A}`],
    [`${Q} [AskUserQuestion]`, `${HINT} [Write:error] ${A}`],
  ],
  structured: [[`${Q} [StructuredOutput] cause: stale statistics`]],
  'token-limit': [[`${Q} [] The cause is stale statistics.`]],
  'api-error': [[`${Q} [Bash]`]],
  'turn-limit': [[`${Q} [Bash]`]],
  killed: [[`${Q} [Bash]`]],
}

describe('captures', () => {
  test('each is tested', () => {
    expect([...Object.keys(SCENES), 'usage'].sort()).toEqual(fs.readdirSync(pathOf('claude-code')).sort())
  })

  test.each(Object.keys(SCENES))('%s', (scene) => {
    const [saved, streamed = saved.map((round) => round.slice(round.indexOf('[')))] = SCENES[scene]
    const read = ['session', 'stream'].map((file) => capture(`claude-code/${scene}/${file}`))
    expect(read.map(({ story }) => story)).toEqual([saved, streamed])
    expect(read.flatMap(({ unread = [] }) => unread)).toEqual([])
  })

  test.each([
    ['skill', ['triage']],
    ['mention', ['triage']],
    ['subagent', ['plans']],
    ['tools', undefined],
  ])('the skills that are injected in %s', (scene, names) => {
    expect(capture(`claude-code/${scene}/session`).skillsInjected).toEqual(names)
  })
})

describe('side files', () => {
  function copyOf(scene) {
    const folder = copyOfScene(`claude-code/${scene}`)
    const side = path.join(folder, session(scene).findLast((line) => line.sessionId).sessionId)
    return { folder, side, file: path.join(folder, 'session.jsonl') }
  }
  const read = (file) => readTranscriptFile(file, (text) => text)

  test('a large result is read whole, also where the file and its folder were renamed', async () => {
    const { folder, side, file } = copyOf('large-result')
    fs.renameSync(side, path.join(folder, 'session'))
    const { transcript, warning } = await read(file)
    expect([callsOf(transcript.rounds)[0].result, warning]).toEqual([
      expect.stringMatching(/TableFullScan\n$/),
      undefined,
    ])
  })

  test('the import of a folder takes no side file for a trial', async () => {
    const { folder } = copyOf('large-result')
    fs.cpSync(pathOf('claude-code/subagent'), path.join(folder, 'more'), { recursive: true })
    const { stdout } = await project().cli(['import', folder, '--case', 'A'])
    expect(stdout.match(/[\w-]+(?=, 1 round)/g)).toEqual(['claude-code-session', 'claude-code-session'])
  })

  test('a missing result is named, and a path that leads elsewhere is not followed', async () => {
    const { folder, side, file } = copyOf('large-result')
    fs.renameSync(path.join(side, 'tool-results'), path.join(folder, 'tool-results'))
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/(?<=saved to: )\S+?(?=\/tool-results)/, folder))
    const { transcript, warning } = await read(file)
    expect(callsOf(transcript.rounds)[0].result).toMatch(/^<persisted-output>/)
    expect(warning).toMatch(/tool-results\/\w+\.txt is missing/)
  })

  test.each(['subagent', 'background-subagent', 'forked-skill'])('%s without its folder is not read whole', (scene) => {
    expect(capture(session(scene)).unread[0]).toMatch(/^a subagent whose calls are not in the file/)
  })

  test("a stream that leaves out its subagent's lines is not read whole", () => {
    expect(capture(stream('subagent').filter((line) => !line.parent_tool_use_id)).unread).toHaveLength(1)
  })
})

describe('derived from captures', () => {
  test('a compaction that names an older line loses no turn', () => {
    const lines = session('compaction')
    lines.findLast(holds('compact_boundary')).logicalParentUuid = lines.find((line) => line.attachment).uuid
    expect(capture(lines).story).toEqual(SCENES.compaction[0])
  })

  test('a result may be written before its call', () => {
    const lines = session('resume')
    const [result] = lines.splice(lines.findIndex(holds('"tool_result"')), 1)
    lines.splice(lines.findIndex(holds('"tool_use"')), 0, result)
    expect(capture(lines).story).toEqual(SCENES.resume[0])
  })

  test('a hint at the end of a result is help, once', () => {
    const lines = session('hint').map((line) => (holds('queued_command')(line) ? { ...line, attachment: {} } : line))
    lines.find(holds('"tool_result"')).message.content[0].content +=
      `\n\n<system-reminder>\nThe user sent the following message:\n${HINT}\n\nGo on.\n</system-reminder>`
    expect(capture(lines).story).toEqual(SCENES.hint[0])
  })

  test('a stream with only its last result keeps the conclusion before the wake-up', () => {
    expect(capture(stream('background-subagent').toSpliced(-2, 1)).story).toEqual([`[Agent ^Bash] ${STANDS}`])
  })

  test('a hint that only the queue shows is help', () => {
    const lines = session('hint').map((line) => (holds('queued_command')(line) ? { ...line, attachment: {} } : line))
    expect(capture(lines).story).toEqual(SCENES.hint[0])
  })

  test.each([
    ['<teammate-message teammate_id="logs">\nIt scans.\n</teammate-message>', undefined, 1],
    ['It scans.', { kind: 'peer' }, 1],
    ['It scans.', { kind: 'channel' }, 2],
    ['<teammate-message>It scans.</teammate-message> Is that so?', undefined, 2],
  ])('%j from %j makes %i rounds', (content, origin, count) => {
    const lines = session('wake-up').map((line) => (line.origin ? { ...line, ...user(content), origin } : line))
    expect(capture(lines).rounds).toHaveLength(count)
  })

  test('a reply with no stop reason is unfinished only where the others have one', () => {
    const lines = session('tools')
    const replies = lines.filter(({ type }) => type === 'assistant')
    replies.at(-1).message.stop_reason = null
    expect(capture(lines).rounds[0].answer).toBeUndefined()
    for (const { message } of replies) message.stop_reason = null
    expect(capture(lines).rounds[0].answer.text).toBe(A)
  })

  test('a call that started before its reply was saved is seen', () => {
    const lines = session('rewind')
    const cut = lines.slice(0, lines.findIndex(holds('"tool_use"')))
    expect(capture(cut).story).toEqual([`${Q} [] A lock.`, 'Fix it. [Bash:stuck]'])
  })

  test('a reply that was never continued is no answer', () => {
    const lines = session('token-limit')
    expect(capture(lines.slice(0, lines.findIndex(holds('Output token limit')) + 1)).story).toEqual([`${Q} []`])
  })

  test('a stream that was killed and resumed has its result in the second round', () => {
    expect(capture([...stream('killed'), ...stream('mention')]).story).toEqual(['[Bash]', `[] ${A}`])
  })

  test('a stream that is killed after a wake-up has no answer', () => {
    expect(capture(stream('wake-up').slice(0, -1)).story).toEqual([`${Q} [Bash:error Bash]`])
  })

  test.each([
    [{ type: 'shell-run', cmd: 'reboot' }, ['a line of type "shell-run" (line 1)']],
    [{ type: 'system', subtype: 'steered', note: 'Try the disk' }, ['a system line of type "steered" (line 1)']],
    [{ type: 'attachment', attachment: { type: 'aside', prompt: 'Disk' } }, [expect.stringContaining('"aside"')]],
    [{ type: 'theme-state', sessionId: 's', dark: true, since: 7 }, undefined],
  ])('the unknown line %j is noted as %j', (line, unread) => {
    expect(capture([line, ...linesOf('claude-code-session')]).unread).toEqual(unread)
  })
})
