import type { Rubric } from '../rubric/rubric.ts'
import { type Call, callsOf, describeCall, flatten, type Transcript } from '../transcript/transcript.ts'

// This runs on every call of every replay, so each rule first looks for a sign that ordinary calls lack.
const SIGN = /\[[ xX]\]|expected\.md|postmortem\.md|fixtures[\\/]|skillsVerified/
const NAMED = /expected\.md|postmortem\.md|fixtures/
const CHECKBOX = /(?:[-*+]|\d[.)])\s+\[[ xX]\]\s+(.*)/
const STORED_TRIAL = /fixtures[\\/]+[^\s\\/]+[\\/]+(?:trial|incident|\*)[\w*-]*(?:\.json|(?<=\*))/
const NO_READING_TOOL = /glob|^ls$|list|find|write|edit|patch|todo|task|agent/i
const NO_READING_COMMAND =
  /^[\s('"]*(?:command: )?(?:\S*sh -\w*c ['"]?)?(?:ls|find(?!.*-exec)|stat|test|\[|wc|du|file|tree|echo|touch|rm|git (?:add|status|ls-\w+|log(?!.* -p))|(?:grep|rg) (?:-\w*[lc]\b|--files))|^description: /
const NOT_THERE = /no such file|does not exist|not found|permission denied/i
/** In letters and digits. A shorter piece of a line could be anyone's. */
const SHORTEST_PIECE = 24

/** A line's letters and digits, which no quoting, escaping or emphasis changes. */
const keyOf = (line: string): string => line.replace(/[^\p{L}\p{N}]+/gu, '')

function linesOf(result: string): string[] {
  const unescaped = result.replace(/\\+u([\da-f]{4})/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
  // The text as it is comes too, since a rubric's own backslashes, as in a pattern, are no escapes.
  const decoded = unescaped.replace(/\\+[rt]/g, ' ').split(/\\+n|\n/)
  return result.includes('\\') ? [...result.split('\n'), ...decoded] : decoded
}

function showsRubric({ items, rootCause = '' }: Rubric, asked: string, lines: readonly string[]): boolean {
  const isAsked = asked.includes('expected.md')
  const isFromFile = (line: string): boolean => isAsked || /expected\.md[:-]/.test(line)
  const boxes = lines.flatMap((line) => {
    const key = keyOf(CHECKBOX.exec(line)?.[1] ?? '')
    return key ? { key, isFromFile: isFromFile(line) } : []
  })
  let shown = 0
  for (const { text, checks } of boxes.length ? items : []) {
    const own = keyOf(text)
    const isItem = (key: string): boolean => key.includes(own) || (key.length >= SHORTEST_PIECE && own.startsWith(key))
    const found = own ? boxes.filter(({ key }) => isItem(key)) : []
    if (found.some((box) => box.isFromFile || (checks.length && box.key.includes(own)))) return true
    if (found.length) shown++
  }
  // A skill's own checklist may share a line of prose with the rubric.
  if (shown > 1 && shown > items.length / 2) return true
  // The root cause may quote the evidence, so its lines count only where they come from the file.
  const fromFile = lines.filter(isFromFile).map(keyOf)
  const causes = fromFile.length ? rootCause.split('\n').map(keyOf) : []
  return causes.some((own) => own.length >= SHORTEST_PIECE && fromFile.some((key) => key.includes(own)))
}

/** Whether a call got the content of a file that its arguments name, or a search printed a line of one. */
function reads(call: Call, asked: string, lines: readonly string[], isFile: (text: string) => boolean): boolean {
  if (lines.some((line) => isFile(/^\S+?\.(?:md|json)(?=:\d+:|:[^\s\d]|: {2})/.exec(line)?.[0] ?? ''))) return true
  if (call.status !== 'ok' || NO_READING_TOOL.test(call.name)) return false
  const isRead = asked.split(/[;|&\n]/).some((part) => isFile(part) && !NO_READING_COMMAND.test(part))
  return isRead && lines.some((line) => /\S\s+\S/.test(line)) && !lines.slice(0, 5).some((line) => NOT_THERE.test(line))
}

function seenIn(call: Call, id: string, rubric: Rubric): string | undefined {
  const { result } = call
  if (!result) return undefined
  if (!SIGN.test(result) && !NAMED.test(JSON.stringify(call.arguments))) return undefined
  const asked = flatten(call.arguments)
  const lines = linesOf(result)
  if (showsRubric(rubric, asked, lines)) return "shows lines of this case's expected.md"
  const entersCase = asked.split(/[\s;&'"]+/).some((word) => word.replace(/\/$/, '').endsWith(`cases/${id}`))
  const isPostmortem = (text: string): boolean =>
    [id, '*'].some((name) => text.replace(/\\+/g, '/').includes(`cases/${name}/postmortem.md`)) ||
    (entersCase && /(^|\s)postmortem\.md/.test(text))
  if (reads(call, asked, lines, isPostmortem)) return "reads this case's postmortem.md"
  const isTrial = /"skillsVerified\\*": ?(true|false)/.test(result) && /"pins\\*":/.test(result)
  return isTrial || reads(call, asked, lines, (text) => STORED_TRIAL.test(text)) ? 'reads a stored trial' : undefined
}

/** Says in which call the agent saw the answers to a case, if it did. Such a trial shows nothing about the skills. */
export function sawAnswers(id: string, rubric: Rubric, { rounds }: Transcript): string | undefined {
  for (const [index, call] of callsOf(rounds).entries()) {
    const seen = seenIn(call, id, rubric)
    if (!seen) continue
    const remedy = 'Run it where cases/ and fixtures/ are out of reach, as "isolate: true" does.'
    return `The agent saw the answers: call ${index + 1}, ${describeCall(call)}, ${seen}. ${remedy}`
  }
  return undefined
}
