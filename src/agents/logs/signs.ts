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
export function signOf(line: string): Sign | undefined {
  const text = line.slice(0, 300)
  if (ROUTINE.test(text)) return { weight: -1, reach: 0 }
  if (VERDICT.test(text)) return { weight: 1, reach: 24 }
  if (DIAGNOSTIC.test(text)) return { weight: 0.85, reach: 10 }
  return HINT.test(text) && !WARNING.test(text) ? { weight: 0.45, reach: 3 } : undefined
}
