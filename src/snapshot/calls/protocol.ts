// What a stand-in and the run that serves it say to each other, a line of JSON at a time. Bytes are in base64.

/** The file beside the stand-in, which says where the run listens. */
export interface Address {
  port: number
  token: string
}

export interface Output {
  exitCode: number
  stdout: string
  stderr: string
  /** Whether it wrote to standard error first. */
  errorsFirst?: boolean
}

export type Hello = { token: string; name: string } & (
  | { kind: 'mcp' }
  | { kind: 'command'; args: string[]; cwd: string }
)

export type Order =
  | { do: 'print'; output: Output }
  /** `isExpected` is false where no captured call had any input, so that a pipe which stays silent is none. */
  | { do: 'read'; isExpected: boolean }
  | { do: 'run'; file: string; args: string[] }
  | { do: 'capture'; file: string }

/** `input` is absent where the program read none of it. */
export interface Report {
  input?: string
  output?: Output
}
