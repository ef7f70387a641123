import { asShown } from '../../system/text/fold.ts'
import { skillsLoadedBy } from '../../transcript/skill-loads.ts'
import { answerText, type Call, callsOf, flatten, isClosingTool, type Round } from '../../transcript/transcript.ts'
import { commandOf } from '../detectors/shell.ts'
import { LOG_LINE } from './vocabulary.ts'
import { stemmed } from './words.ts'

/** A call that read the system under diagnosis. */
export interface Observation {
  call: Call
  /** From 1, as reports number it. */
  number: number
  /** The call itself, or the one that started the shell session which it polls. */
  request: Call
  /** The request's name and arguments, stemmed. */
  asked: string
  /** Its result, less what the agent itself had written. */
  lines: string[]
}

/** What the agent had before it, and what it made of that. */
export interface Observed {
  observations: Observation[]
  answer: string
  /** The answers and the messages, stemmed. */
  said: string
  told: string
  messages: string
}

/** These return the agent's own words, or general knowledge, in which every fault is named. */
const NO_OBSERVER =
  / (?:todo\w*|think\w*|plan updat|updat plan|edit|apply patch|web search|web fetch|runbook|playbook|doc|documentation|knowledg|tool search) |^ writ (?:fil )?$/
const READS_GUIDE = /(?:readme|runbooks?|playbooks?|guide|agents|claude|skills?|docs)\b[^\s"']{0,100}\.md\b|\s--help\b/i
const REPEATS_REQUEST = /^Params used for the tool call|^tool_call_metadata=|^[$+] /
const ABOUT_REQUEST =
  /\b(?:query|search\w*|filter)\b|\b(?:no|0) (?:\w+ ){0,2}(?:match|result|hit|entries)|未找到|没有(?:找到|匹配)/i
/** Arguments that tell a person what the call is for. */
const REMARK = /^(?:description|justification|reason|thought|workdir): .*$/gm
const LONGEST_LINE = 400

/** JSON and other long lines are cut into records, so that words far apart make no match. */
function linesOf(result: string): string[] {
  return asShown(result)
    .split(/\n|\\n/)
    .flatMap((line) =>
      line.length > LONGEST_LINE ? line.replace(/\s{2,}/g, ' ').split(/(?<=[}\]]), ?(?=[{["])/) : line,
    )
    .flatMap((line) => (line.length > LONGEST_LINE ? (line.match(/.{1,400}(?:[\s,]|$)|.{400}/gu) ?? []) : line))
    .map((line) => line.trim())
    .filter((line) => line && !REPEATS_REQUEST.test(line))
}

function requestOf(call: Call, calls: readonly Call[]): Call {
  const session = call.name === 'write_stdin' && /^session_id: (\d+)$/m.exec(flatten(call.arguments))?.[1]
  return (session && calls.find(({ result }) => result?.includes(`session ID ${session}\n`))) || call
}

export function observedIn(rounds: readonly Round[]): Observed {
  const written = new Set<string>()
  const observations = callsOf(rounds).flatMap((call, index, calls): Observation[] => {
    const request = requestOf(call, calls)
    const args = flatten(request.arguments)
    for (const line of args.split(/\n|\\n|['"]/)) {
      if (line.length > 12) written.add(line.trim()).add(line.replace(/^\w+: /, '').trim())
    }
    const name = stemmed(call.name)
    if (NO_OBSERVER.test(name) || READS_GUIDE.test(args) || isClosingTool(call.name) || skillsLoadedBy(call).length)
      return []
    const lines = linesOf(call.result ?? '').filter((line) => !written.has(line.replace(/^\d+[\t→]/, '')))
    return [
      {
        call,
        request,
        number: index + 1,
        asked: name + stemmed(args.replace(REMARK, '').slice(0, 4000)).slice(1),
        lines,
      },
    ]
  })
  const answer = rounds.map(answerText).join('\n')
  const messages = rounds.map(({ message }) => message).join('\n')
  return { observations, answer, messages, said: stemmed(answer), told: stemmed(messages) }
}

/** Whether a line with words of the call's own arguments may be repeating them. A search does return its words. */
export function mayEcho({ request }: Observation, line: string): boolean {
  const command = commandOf(request) ?? ''
  const isSearch = /\b(?:e?grep|rg)\b/.test(command) && !/\b(?:echo|printf)\b/.test(command)
  return ABOUT_REQUEST.test(line) || !(isSearch || LOG_LINE.test(line))
}
