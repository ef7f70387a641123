import type { Fields, Row } from './reading/rows.ts'
import type { SideFiles } from './reading/side-files.ts'
import type { Transcript } from './transcript.ts'

/** What a module under formats/ exports. */
export interface FormatModule {
  /** Whether a file's top-level objects show a sign that only this format has. */
  detect?(objects: Fields[]): boolean
  /** Asked only where no format is detected. */
  guess?(rows: Row[]): boolean
  /** Any one of these gives away a piece of such a file, which then cannot pass as a plain answer. */
  marks: RegExp[]
  /** Throws `Damage` where the file is not whole. A command's output has no `beside`. */
  readTranscript(rows: Row[], beside?: SideFiles): Transcript
  /** Why a client's run failed, in its own words: a refused key, a limit, or a server that did not start. */
  faultIn?(objects: Fields[]): string | undefined
}

/** Where two formats fit, the later wins. Only the names load with this file, which `replayer --help` imports. */
const MODULES = {
  workspace: () => import('./formats/workspace.ts'),
  'openai-chat': () => import('./formats/openai-chat.ts'),
  'anthropic-messages': () => import('./formats/anthropic-messages.ts'),
  'claude-code-session': () => import('./formats/claude-code-session.ts'),
  'claude-code-stream-json': () => import('./formats/claude-code-stream-json.ts'),
  'codex-rollout': () => import('./formats/codex-rollout.ts'),
  'codex-exec-json': () => import('./formats/codex-exec-json.ts'),
  'opencode-session': () => import('./formats/opencode-session.ts'),
  'opencode-run-json': () => import('./formats/opencode-run-json.ts'),
  'gemini-session': () => import('./formats/gemini-session.ts'),
  'gemini-stream-json': () => import('./formats/gemini-stream-json.ts'),
  'pydantic-ai': () => import('./formats/pydantic-ai.ts'),
  'otel-genai': () => import('./formats/otel-genai.ts'),
  atif: () => import('./formats/atif.ts'),
  replayer: () => import('./formats/replayer.ts'),
} satisfies Record<string, () => Promise<FormatModule>>

type JsonFormat = keyof typeof MODULES
const JSON_FORMATS = Object.keys(MODULES) as JsonFormat[]

/** `text` is a plain answer, with nothing to detect or read. */
export type Format = 'text' | JsonFormat
export const FORMATS: readonly Format[] = ['text', ...JSON_FORMATS]

export type LoadedFormat = FormatModule & { name: JsonFormat }

export function loadFormats(): Promise<LoadedFormat[]> {
  return Promise.all(JSON_FORMATS.map(async (name) => ({ name, ...(await MODULES[name]()) })))
}
