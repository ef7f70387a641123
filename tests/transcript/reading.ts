import { loadImporter } from '../../src/transcript/import.ts'
import { answerText, callsOf } from '../../src/transcript/transcript.ts'

const importTranscript = await loadImporter()

/** Imports a value as a command's output would be, so that a format that goes undetected shows as `text`. */
export function imported(value) {
  const source = typeof value === 'string' ? value : JSON.stringify(value)
  const { format, transcript } = importTranscript(source, { name: 'run.log', plainFallback: true })
  const calls = callsOf(transcript.rounds)
  return {
    ...transcript,
    format,
    calls,
    answers: transcript.rounds.map(answerText),
    messages: transcript.rounds.map(({ message }) => message),
    outcomes: calls.map(({ name, status }) => `${name} ${status}`),
  }
}
