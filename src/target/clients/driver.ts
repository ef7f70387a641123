import type { Toolset } from '../../sandbox/toolset.ts'
import type { TrialSandbox } from '../../sandbox/trial-sandbox.ts'
import type { Format } from '../../transcript/formats.ts'
import type { Fields } from '../../transcript/reading/rows.ts'
import type { Json, Transcript } from '../../transcript/transcript.ts'

/** One trial, as a driver sees it. */
export interface ClientTrial {
  sandbox: TrialSandbox
  tools: Toolset
  model?: string
  /** The user's own, to go after the driver's. */
  args: readonly string[]
  /** Every program that the agent may run: those listed, and those that only read and filter text. */
  programs: readonly string[]
  /** A folder with just those programs. It is first on the client's PATH, and is best made all of the agent's. */
  bin: string
  /** The provider's variables. */
  provider: Record<string, string>
  /** Those of them that the agent's tools should not see. */
  hidden: readonly string[]
  /** Writes a file that only this user can read, outside the agent's folder, and returns its path. */
  write(name: string, content: string): string
}

/** How to start the client. The round's message is its standard input. */
export interface Launch {
  /** `session` is absent in the first round. */
  args(session: string | undefined): string[]
  env?: Record<string, string | undefined>
}

/** A round that has just ended. */
export interface RoundFacts {
  /** From 0. */
  round: number
  message: string
  /** The tracked skills, by the names of their folders in the client. */
  skills: string[]
  session?: string
  /** Imports a file that the client saved. */
  read(file: string, format: Format): Transcript
}

/** All that is particular to running one client. */
export interface Driver {
  /** Of what it prints. That format's reader reports its faults and its refused calls. */
  format: Format
  /** Where it looks for skills, from the project's root. */
  skillsFolder: string
  /** Names of the files and folders that it takes settings or instructions from. Only what is pinned stays in them. */
  ownFiles: readonly string[]
  /** Those of its files that can grant tools. They are left out even where they are tracked. */
  settingsFiles: RegExp
  /** Matches `args`, joined by spaces, that turn its permissions off. */
  unsafeArgs: RegExp
  /** The name of its shell tool in a transcript. */
  shellTool: RegExp
  launch(trial: ClientTrial): Launch
  /** The conversation's id, if this line of its output has it. */
  sessionIn(event: Fields): Json | undefined
  /** A SKILL.md, or other Markdown among its own files, as the client gets it, where one could grant itself tools. */
  adaptGuide?(text: string): string
  /** A fault that the format's reader cannot see. */
  faultIn?(output: { events: Fields[]; stderr: string }, trial: ClientTrial): string | undefined
  /** Adds what its output leaves out of the round. */
  complete?(round: Transcript, facts: RoundFacts, trial: ClientTrial): Transcript
}
