import { z } from 'zod'

const prose = z.string().trim().min(1)

const kindSchema = z.enum(['bug', 'enhancement', 'documentation', 'question'])

export const reproduceSchema = z.object({
  reproduced: z.boolean(),
  skipped: z.boolean().describe('True only if it cannot be tried here.'),
  approach: z.enum(['failing-test', 'repro-script', 'browser-session', 'none']),
  command: z
    .string()
    .optional()
    .describe('If reproduced: a shell command that fails because of the bug, and will exit 0 once it is fixed.'),
  notes: prose,
  screenshots: z.array(z.string()).default([]).describe('Paths of PNG files under .repro/.'),
  staticEvidence: z
    .array(z.string())
    .default([])
    .describe('If skipped: source files that, with the issue, are enough to form an opinion.'),
})

export const diagnoseSchema = z.object({
  rootCause: z.object({ file: prose, line: z.int().min(1), prose }),
  confidence: z.enum(['high', 'medium', 'low']).describe('In the cause, not in the fix.'),
  fixApproach: z.enum(['mechanical', 'clear-best-option', 'needs-design-decision']),
  proposedFix: prose,
  hypothesisNotes: z.string(),
})

export const verifySchema = z.object({ verdict: z.enum(['bug', 'intended-behavior', 'unclear']), reasoning: prose })

export const fixSchema = z.object({
  commitMessage: z
    .string()
    .trim()
    .regex(
      /^(fix|feat|perf|refactor|build|chore|docs|test)(\([\w./ -]+\))?!?: \S.{0,100}(\n|$)/,
      'expected a conventional commit message, such as "fix(api): keep the last page"',
    ),
  notes: prose,
  newTest: z
    .object({ command: prose, files: z.array(prose).min(1) })
    .optional()
    .describe('Needed only if there is no reproduction: the test that you wrote, and the command that runs it.'),
})

export function classifySchema(areas: string[]): z.ZodType<Classification> {
  return z.object({ kind: kindSchema, area: z.enum(areas), notes: z.string().describe('One or two sentences on why.') })
}

type Classification = { kind: z.infer<typeof kindSchema>; area: string; notes: string }
export type Reproduction = z.infer<typeof reproduceSchema>
export type Diagnosis = z.infer<typeof diagnoseSchema>

/** A command that the pipeline itself ran. */
export interface ProofCheck {
  name: 'before' | 'build' | 'after' | 'test'
  command: string
  exitCode: number | null
  /** Whether it did what a proof needs: `before` must fail, and the rest must pass. */
  holds: boolean
}

export interface Fix {
  proved: boolean
  /** Why it is not proved. */
  reason?: string
  commitMessage: string
  notes: string
  /** From git, not from the model. */
  filesChanged: string[]
  checks: ProofCheck[]
}

export const STAGES = ['classify', 'reproduce', 'diagnose', 'verify', 'fix'] as const
export type Stage = (typeof STAGES)[number]

/** The whole of an investigation. A stage that gave no result is absent, and `notRun` says why. */
export interface Investigation {
  version: 1
  classify?: Classification & { requiresBrowser: boolean }
  reproduce?: Reproduction
  diagnose?: Diagnosis
  verify?: z.infer<typeof verifySchema>
  fix?: Fix
  notRun: Partial<Record<Stage, string>>
  /** The stage at which it broke off. */
  failed?: { stage: Stage; kind: 'limit' | 'timeout' | 'stopped' | 'model' | 'off-schema' | 'sandbox'; message: string }
}
