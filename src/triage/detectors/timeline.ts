import { digest } from '../../system/files/hash.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { skillsLoadedBy } from '../../transcript/skill-loads.ts'
import {
  answerText,
  type Call,
  describeCall,
  flatten,
  isClosingCall,
  type Transcript,
} from '../../transcript/transcript.ts'
import type { DetectorId, Finding } from '../finding.ts'
import { gistOf } from './error-text.ts'

export interface PlacedCall {
  call: Call
  /** From 1, as reports number it. So is `round`. */
  number: number
  round: number
  /** The skill loaded last before it. */
  skill?: string
  isEvidence: boolean
  /** Of a Codex `exec` script: the calls that it made, which follow it. */
  inner?: PlacedCall[]
}

export interface PlacedText {
  text: string
  round: number
  /** How many calls came before it. */
  after: number
  skill?: string
}

export type Place = PlacedCall | PlacedText

/** A transcript with each part's place in it. */
export interface Timeline {
  showsCalls: boolean
  calls: PlacedCall[]
  messages: PlacedText[]
  remarks: PlacedText[]
  answers: PlacedText[]
}

/** A script spells a tool's name as an identifier. */
function linkScripts(calls: readonly PlacedCall[]): void {
  let script: { inner: PlacedCall[]; source: string } | undefined
  for (const placed of calls) {
    const { name, arguments: args } = placed.call
    const source = name === 'exec' ? flatten(args) : ''
    if (/\btools(?:\.\w+\(|\[)/.test(source)) {
      placed.inner = []
      script = { inner: placed.inner, source }
    } else if (script?.source.includes(`tools.${name.replace(/\W/g, '_')}`) || script?.source.includes('tools['))
      script.inner.push(placed)
    else script = undefined
  }
}

export function timelineOf({ rounds, showsCalls }: Transcript): Timeline {
  const timeline: Timeline = { showsCalls, calls: [], messages: [], remarks: [], answers: [] }
  const { calls } = timeline
  let skill: string | undefined
  for (const [index, whole] of rounds.entries()) {
    const round = index + 1
    const placed = (text: string): PlacedText => ({ text, round, after: calls.length, skill })
    timeline.messages.push(placed(whole.message))
    for (const step of whole.steps) {
      if (step.type === 'remark') timeline.remarks.push(placed(step.text))
      else if (showsCalls) {
        const loaded = skillsLoadedBy(step)
        const isEvidence = step.status === 'ok' && !loaded.length && !isClosingCall(step)
        calls.push({ call: step, number: calls.length + 1, round, skill, isEvidence })
        skill = oneLine(loaded.at(-1) ?? '', 100) || skill
      }
    }
    const answer = answerText(whole)
    if (answer.trim()) timeline.answers.push(placed(answer))
  }
  linkScripts(calls)
  return timeline
}

export function listed(words: readonly (string | number)[], most = 50): string {
  const shown = words.length > most ? [...words.slice(0, most), `${words.length - most} more`] : words
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join('')
}

/** Where a fault shows, and the skill in use where it first does. A call goes by its number, and a text by its round. */
export function cite(noun: 'call' | 'answer' | 'message', places: readonly Place[]): Pick<Finding, 'cites' | 'skill'> {
  const numbers = new Set(places.map((place) => ('call' in place ? place.number : place.round)))
  const cites = `${noun}${numbers.size > 1 ? 's' : ''} ${listed([...numbers].sort((a, b) => a - b))}`
  return { cites, skill: places[0]?.skill }
}

function outcomeOf({ status, result = '' }: Call): string {
  if (status === 'stuck') return 'never returned'
  return status === 'ok' ? 'ok' : `failed: ${oneLine(gistOf(result), 160) || 'no message'}`
}

/** The calls that lead up to a call and follow it, one line each. */
export function sequenceAround({ calls }: Timeline, number: number, following = 3): string[] {
  return calls
    .slice(Math.max(0, number - 7 + following), number + following)
    .map((placed) => `${placed.number}. ${describeCall(placed.call, 300)} → ${outcomeOf(placed.call)}`)
}

/** `fault` tells this fault from the detector's others, and holds nothing of the case or the run. */
export const fingerprintOf = (origin: DetectorId, fault: string): string => digest(`${origin}\n${fault}`)

export function finding(origin: DetectorId, fault: string, rest: Omit<Finding, 'origin' | 'fingerprint'>): Finding {
  return { origin, fingerprint: fingerprintOf(origin, fault), ...rest }
}
