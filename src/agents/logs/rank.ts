import type { LogLine } from './clean.ts'

/** What a line says about a failure. */
interface Sign {
  /** From 0 to 1. */
  weight: number
  /** How many of the following lines usually belong to it. */
  reach: number
}

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'))
}

/** A test runner's or a build tool's own report that something failed. */
const VERDICT = anyOf(
  /^\s*(?:--- FAIL|FAIL(?:ED|URE)?\b|(?:ERROR|FAIL): \w+ \(|not ok \d|[✕✖✗✘×●] |Failed \S+ \[|\[FAIL(?:ED)?\])/,
  /^=+ (?:FAILURES|ERRORS|short test summary)|^_{3,} \S.* _{3,}$|^---- \S+ stdout|^\s*[Ff]ailures:$|⎯ Failed/,
  /<<< (?:FAILURE|ERROR)|\sFAILED(?: \(.*)?$|BUILD FAIL|COMPILATION ERROR|^\* What went wrong|TEST FAIL/,
  /^\s*\d+ failing|^\s*\d+\) (?:Failure|Error):|^(?:Failure|Error):$|\[FAILED\]|\*\*\*Failed|^panic: |panicked at|^Summary of all failing|WARNING: DATA RACE|ERROR: \w+Sanitizer/,
)
const DIAGNOSTIC = anyOf(
  /##\[error\]|^::error|^\s*(?:#\d+ (?:[\d.]+ )?)?(?:error|Error|ERROR|fatal|FATAL|E)(?:\[\w+\])?:|^E {3}|^\[(?:ERROR|FATAL)\]/,
  /[\d)]:? +(?:- )?(?:fatal )?error\b[: ]|^npm (?:ERR!|error)|^\S+\.go:\d+:\d+: |\*\*\* \[|undefined reference/,
  /Traceback \(most|^\s*(?:Caused by: |Exception in thread|[\w.$]{0,120}(?:Error|Exception)(?: \[\w+\])?(?::|$))/,
  /\b[1-9]\d* (?:failed|errors?)\b|(?:Failures|Errors|Failed): +[1-9]|^\s*\d+\) \S|Segmentation fault|command not found/,
  /^\s*(?:(?:[Ee]xpected|EXPECTED|[Aa]ctual|ACTUAL(?: OUTPUT)?|Received|Error Trace):|Diff in |[Ww]ould reformat|@@ -\d)/,
  /[Nn]o space left|[Oo]ut of memory|OOMKilled|^Killed$|^CMake Error|Assertion.{0,200} failed/,
)
const HINT =
  /(?<![\w/.=-])(?:errors?|fail(?:ed|ure|s)?|fatal|exception|denied|refused|timed out|not found|unable to|cannot|could not|mismatch|unauthorized|forbidden)(?![\w/=-]|\.\w)/i
/** Progress and success, whatever words the names in them hold. */
const ROUTINE = anyOf(
  /^\s*(?:ok\s|\?\s.*no test files|PASS\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|[✓✔√] |SKIP(?:PED)?\b|XFAIL|##\[(?:endgroup|debug)\])/,
  /\.\.\. (?:ok|ignored|skipped.*)$|\s(?:PASSED|SKIPPED|XFAIL|UP-TO-DATE|NO-SOURCE|FROM-CACHE)\b|Failures: 0, Errors: 0/,
  /^\s*(?:\[INFO\] |go: )?(?:[Dd]ownload(?:ing|ed)|Compiling|Collecting|Progress|Requirement already|Unpacking|Setting up)\b/,
  /^(?:remote: )?(?:Counting|Compressing|Receiving|Resolving|Updating) (?:objects|deltas|files)/,
)
const WARNING = /\bwarn(?:ing)?\b|deprecat/i

/** A negative weight marks a line that is known to say nothing. */
function signOf(line: string): Sign | undefined {
  const text = line.slice(0, 300)
  if (ROUTINE.test(text)) return { weight: -1, reach: 0 }
  if (VERDICT.test(text)) return { weight: 1, reach: 24 }
  if (DIAGNOSTIC.test(text)) return { weight: 0.85, reach: 10 }
  return HINT.test(text) && !WARNING.test(text) ? { weight: 0.45, reach: 3 } : undefined
}

const STEP_START = /^##\[group\]Run /
const STEP_FAILED =
  /^##\[error\](?:Process completed with exit code|The process .* failed|The operation was canceled|The (?:job|action) .*(?:exceeded|timed out))/
const CLEAN_UP = /^(?:Post job cleanup\.|Cleaning up orphan processes|Stop and remove container: )/

/** The lines at the end of a failed step that nearly always matter. */
const LAST_WORDS = 24
const LEAD_IN = 4
const NEIGHBOURHOOD = 120

/** A failed step, as indexes of its first and last line. */
interface Step {
  start: number
  end: number
}

function isBoundary(text = ''): boolean {
  return STEP_START.test(text) || CLEAN_UP.test(text)
}

/** Without a runner's marks, the step is all that comes before the clean-up. */
function failedSteps(texts: readonly string[]): Step[] {
  const steps: Step[] = []
  let start = 0
  let cleanUp: number | undefined
  for (const [i, text] of texts.entries()) {
    if (STEP_START.test(text)) {
      start = i
      cleanUp = undefined
    } else if (CLEAN_UP.test(text)) {
      start = i
      cleanUp ??= i
    } else if (text.startsWith('##[error]')) {
      if (steps.at(-1)?.start === start) steps.pop()
      steps.push({ start, end: i })
      if (STEP_FAILED.test(text)) start = i + 1
    }
  }
  return steps.length ? steps : [{ start: 0, end: (cleanUp || texts.length) - 1 }]
}

/** A line without the names, places and numbers by which its repeats differ. */
function kindOf(text: string): string {
  const words = text.slice(0, 200).split(' ')
  return words
    .filter((word) => word && !/[\d/\\_"'`]/.test(word))
    .slice(0, 5)
    .join(' ')
}

/** How much each line is worth. A line gains from being near the end of a failed step, and near a sign of failure. */
function scoresOf(texts: readonly string[]): Float64Array {
  const signs = texts.map(signOf)
  const closeness = new Float64Array(texts.length)
  const relevance = new Float64Array(texts.length).fill(0.35)
  const steps = failedSteps(texts)
  // What goes wrong while cleaning up after a failure is seldom its cause.
  const lastEnd = steps.at(-1)?.end ?? 0
  const cleanUp = texts.findIndex((text, i) => i > lastEnd && CLEAN_UP.test(text))
  if (cleanUp >= 0) relevance.fill(0.1, cleanUp)
  for (const [n, { start, end }] of steps.entries()) {
    // The first failure tends to cause the later ones, and the last is the one that ended the job.
    const standing = n === 0 || n === steps.length - 1 ? 1 : 0.8
    relevance.fill(standing, start, end + 1)
    for (let i = end, distance = 0; i >= start; i--, distance++) {
      closeness[i] = standing * (distance < LAST_WORDS ? 1.2 - distance / 60 : 0.62 / (1 + distance / 130))
    }
    // A short step often only reports what the one before it found.
    for (let i = start - 1; i >= Math.max(0, start - NEIGHBOURHOOD); i--) closeness[i] ||= 0.25 / (1 + (start - i) / 60)
    // An action may raise its error first and explain it afterwards.
    for (let i = end + 1; i < Math.min(texts.length, end + NEIGHBOURHOOD); i++) {
      if (isBoundary(texts[i])) break
      closeness[i] ||= 0.6 / (1 + (i - end) / 20)
    }
  }

  const evidence = new Float64Array(texts.length)
  const repeats = new Map<string, number>()
  for (const [i, sign] of signs.entries()) {
    if (!sign || sign.weight < 0) continue
    // The hundredth error of a kind says less than the first of another.
    const key = `${relevance[i]} ${kindOf(texts[i] ?? '')}`
    const seen = repeats.get(key) ?? 0
    repeats.set(key, seen + 1)
    const weight = (sign.weight * (relevance[i] ?? 0)) / (1 + seen / 8)
    for (let j = Math.max(0, i - LEAD_IN); j <= Math.min(texts.length - 1, i + sign.reach); j++) {
      if (j > i && isBoundary(texts[j])) break
      if (j > i && signs[j]?.weight === -1 && signs[j - 1]?.weight === -1) break
      const share = j < i ? 0.8 - (0.3 * (i - j)) / LEAD_IN : 1 - (0.5 * (j - i)) / sign.reach
      evidence[j] = Math.max(evidence[j] ?? 0, weight * share)
    }
  }

  const scores = closeness.map((near, i) => {
    const shown = evidence[i] ?? 0
    const score = Math.max(near, shown) + 0.25 * Math.min(near, shown)
    return signs[i]?.weight === -1 && near < 1 ? score * 0.5 : score
  })
  // The command that failed is worth its one line.
  for (const { start } of steps) if (STEP_START.test(texts[start] ?? '')) scores[start] = 0.8 * (relevance[start] ?? 0)
  return scores
}

/** The numbers of the lines that best explain a failure. Blank lines are never among them. */
export function bestLines(lines: readonly LogLine[], most: number): Set<number> {
  const worded = lines.filter(({ text }) => /\S/.test(text))
  const scores = scoresOf(worded.map(({ text }) => text))
  const order = Array.from(worded.keys()).sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0) || b - a)
  return new Set(order.slice(0, Math.max(0, most)).flatMap((i) => worded[i]?.number ?? []))
}
