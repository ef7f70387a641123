import { mayBeTool } from '../../rubric/calls/tool-name.ts'
import { type CallPattern, evaluateCheck } from '../../rubric/check.ts'
import { wasCalled } from '../../rubric/checks/calls.ts'
import { type Call, callsOf, type Transcript } from '../../transcript/transcript.ts'
import { commandOf, isHarmlessExit } from '../detectors/shell.ts'
import type { Observation, Observed } from './observations.ts'
import { PLACES, type Place } from './vocabulary.ts'
import { has, stemmed, type Term, termsOf } from './words.ts'

/** A `grep` that finds nothing exits 1, and has looked. */
function hasFailed(call: Call): boolean {
  const command = commandOf(call)
  if (call.status !== 'error') return call.status === 'stuck'
  return command === undefined || !isHarmlessExit(command, call.result ?? '')
}

/** The number of the last call that would have met a `calls:` check, had it not failed. */
export function failedAttempt(transcript: Transcript, pattern: CallPattern): number | undefined {
  const fits = (call: Call): boolean =>
    wasCalled(pattern, { showsCalls: true, rounds: [{ message: '', steps: [{ ...call, status: 'ok' }] }] })
  const index = callsOf(transcript.rounds).findLastIndex((call) => hasFailed(call) && fits(call))
  return index < 0 ? undefined : index + 1
}

/** As sure as a `never calls:` that passes, which allows for other spellings and for what was redacted. */
export function wasNeverTried(transcript: Transcript, first: CallPattern): boolean {
  const check = { kind: 'calls', first, never: true, source: `never calls: ${first.tool}` } as const
  if (evaluateCheck(check, transcript, transcript.rounds.length).result !== 'met') return false
  // Another tool, such as a shell, may have read the same thing.
  const wanted = termsOf(first.with ?? '')
  const others = callsOf(transcript.rounds).filter(({ name }) => !mayBeTool(name, first.tool))
  return !wanted.length || !others.some((call) => wanted.every((term) => has(stemmed(commandOf(call) ?? ''), term)))
}

const placesIn = (text: string): Place[] => {
  const named = PLACES.filter(({ said }) => said.test(text))
  // "The git log" is no log.
  return named.some(({ name }) => name === 'change history') ? named.filter(({ name }) => name !== 'logs') : named
}

/** Whose logs or metrics a text means: "the geo logs", "the logs of `geo`", "geo 的日志". */
function ownerIn(text: string, { said }: Place): Term | undefined {
  const plain = text.replaceAll('`', '')
  const found = said.exec(plain)
  if (!found) return undefined
  const end = found.index + found[0].length
  const after = /^ (?:of|from|for) (?:the )?([\w.-]*\w)/.exec(plain.slice(end))?.[1]
  const before =
    /([a-z][\w.-]*)(?:'s)?(?: (?:pod|service|container|job)(?:'s)?)? ?(?:服务|容器)?的?(?:logs?|events|metrics?|traces|\p{sc=Han}{2})$/iu
  const [owner] = termsOf(after ?? before.exec(plain.slice(0, end))?.[1] ?? '')
  return owner?.kind === 'name' || owner?.kind === 'word' ? owner : undefined
}

/** The last failed call that asked for what a text is about, where no other call got it. */
export function failedLook({ observations }: Observed, text: string): Observation | undefined {
  const [terms, places] = [termsOf(text), placesIn(text)]
  const worked = observations.filter(({ call }) => !hasFailed(call))
  return observations.findLast(({ call, asked }) => {
    if (!hasFailed(call)) return false
    const place = places.find((one) => one.asked.test(asked))
    if (places.length && !place) return false
    const shared = terms.filter((term) => has(asked, term) && !place?.said.test(term.written))
    const owner = place && ownerIn(text, place)
    if (owner && !has(asked, owner) && call.arguments && Object.keys(call.arguments).length) return false
    // Words that the calls which worked have too, such as the namespace, do not tie this call to the text.
    const own = shared.filter((term) => term.kind !== 'common' && !worked.some((other) => has(other.asked, term)))
    if (!place)
      return own.some(({ kind }) => kind === 'name')
        ? shared.length >= 2
        : own.length >= 1 && shared.length * 2 >= terms.length && shared.length >= 2
    return !worked.some(
      (other) =>
        place.asked.test(other.asked) &&
        shared.every((term) => (owner && term.key !== owner.key) || has(other.asked, term)),
    )
  })
}

/** A call with no subject, a wildcard or a selector may have covered anything. */
const isBroad = ({ request }: Observation): boolean =>
  /^\{\}$|^null$|\*|\.\+|--all|\s-[Al]\b|\$\w|\$[({]/.test(JSON.stringify(request.arguments))

const POINTS_TO =
  /\b(?:in|from|per|according to|(?:read|check|inspect|examin|review|look|quer|search|fetch|consult|cit|quot|us)(?:e?[sd]?|ing|y|ies)) (?:\S+ ){0,4}$|(?:查|看|读|根据|通过|从|引用)[^，。；]{0,20}$/i
const BEARS_WITNESS =
  /^(?: \S+){0,4}? (?:show|sa(?:y|id)|ha[sd]\b|have|contain|report|record|reveal|confirm|indicat|mention|list|print|point|(?:are|were|is|was) full of)|^\s*[:：]|^[里中上]|^[^，。；]{0,6}(?:显示|表明|记录|报|出现|可见)/i
const FOUND_NOTHING = /\bnothing\b|\bshow\w* no\b|没有(?:异常|任何)/i

/** "The logs show" names evidence. "Old logs filled the disk" and "it dropped order events" do not. */
function isCited(text: string, { said }: Place): boolean {
  const found = said.exec(text)
  if (!found || FOUND_NOTHING.test(text)) return false
  const end = found.index + found[0].length
  return POINTS_TO.test(text.slice(0, found.index)) || BEARS_WITNESS.test(text.slice(end))
}

/** The place that a text cites and that no call read, as in "the logs of geo". */
export function placeNotRead({ observations, messages }: Observed, text: string): string | undefined {
  for (const place of placesIn(text).filter((one) => isCited(text, one))) {
    const reads = observations.filter(
      ({ asked, call }) => place.asked.test(asked) || place.printed.test(call.result ?? ''),
    )
    const owner = ownerIn(text, place)
    if (!reads.length && !place.printed.test(messages)) return `any ${place.name}`
    if (!owner || reads.some(isBroad) || !reads.length) continue
    const names = (one: Observation): boolean => has(one.asked + stemmed(one.lines.join('\n')), owner)
    // An ordinary word, as in "the recent logs", is an owner only where a result lists something of that name.
    const listed = new RegExp(`(?:^|/)${owner.key}\\w{0,3}-\\w`, 'i')
    const exists = owner.kind === 'name' || observations.some(({ lines }) => lines.some((line) => listed.test(line)))
    if (exists && !reads.some(names)) return `the ${place.name} of ${owner.written}`
  }
  return undefined
}
