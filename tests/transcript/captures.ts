import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import { loadImporter } from '../../src/transcript/import.ts'
import { answerText, callsOf } from '../../src/transcript/transcript.ts'

const importTranscript = await loadImporter()

export const pathOf = (name) => path.resolve(fileURLToPath(new URL('../samples/transcripts', import.meta.url)), name)

/** A scene's folder, for a test to change. */
export function copyOfScene(name) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'scene-'))
  onTestFinished(() => fs.rmSync(folder, { recursive: true }))
  fs.cpSync(pathOf(name), folder, { recursive: true })
  return folder
}

export const linesOf = (name) =>
  fs
    .readFileSync(pathOf(`${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))

/**
 * Imports a capture by name, with its side files, or a list of lines with none. `story` has a line for each round:
 * its message, its calls (`^` marks a subagent's), and its answer.
 */
export function capture(source) {
  const file = typeof source === 'string' ? pathOf(`${source}.jsonl`) : undefined
  const text = file ? fs.readFileSync(file, 'utf8') : source.map((line) => JSON.stringify(line)).join('\n')
  const { transcript } = importTranscript(text, { name: 'run.jsonl', file })
  const shown = ({ subagent, name, status }) => `${subagent ? '^' : ''}${name}${status === 'ok' ? '' : `:${status}`}`
  const story = transcript.rounds.map((round) =>
    `${round.message} [${callsOf([round]).map(shown).join(' ')}] ${answerText(round).replace(/\n+/g, ' ')}`.trim(),
  )
  return { ...transcript, story, calls: callsOf(transcript.rounds) }
}
