import { z } from 'zod'
import { ReplayerError } from '../../system/errors.ts'
import type { Redact } from '../../system/redact/redact.ts'
import { oneLine } from '../../system/text/shorten.ts'
import { KINDS } from '../judge.ts'
import { listsOutsideThinking, splitLists, type VerdictList } from './verdict-lists.ts'

export const RESULTS = ['met', 'partly', 'unmet', 'undecided'] as const
const MOST_LISTS = 50

const optionalText = z
  .string()
  .nullish()
  .transform((text) => text ?? '')
/** Models write one value where a list is asked for, and `never_does` for `never does`. */
const listOf = <T>(element: z.ZodType<T>): z.ZodType<T[]> =>
  z.preprocess((value) => [value ?? []].flat(), z.array(element))
const word = z.string().transform((text) => text.trim().toLowerCase().replace(/[_-]/g, ' '))

const NOTHING = /^(?:none|nothing(?: is missing)?|n\/a|null|无)?[\s.。…-]*$/i

/** A judge may give only `item` and `verdict`, and one `quote` in place of `quotes`. */
const rulingsSchema = z.array(
  z
    .object({
      item: z.union([z.int(), z.string().regex(/^\d+$/).transform(Number)]),
      kinds: listOf(word.pipe(z.enum(KINDS))).default([]),
      // A program may use this key for something of its own.
      kind: listOf(word.pipe(z.enum(KINDS))).catch([]),
      reason: optionalText,
      quote: optionalText,
      quotes: listOf(z.string()).default([]),
      missing: listOf(z.string()).default([]),
      verdict: word.pipe(z.enum(RESULTS)),
    })
    .transform(({ kind, kinds, quote, quotes, missing, ...rest }) => ({
      ...rest,
      kinds: KINDS.filter((one) => kinds.includes(one) || kind.includes(one)),
      quotes: [quote, ...quotes].map((text) => text.trim()).filter(Boolean),
      missing: missing.filter((text) => !NOTHING.test(text)).join('; '),
    })),
)

/** What the judge said of one item, before its quotes are checked. */
export type Ruling = z.infer<typeof rulingsSchema>[number]

function rulingsOf({ value }: VerdictList): Ruling[] | undefined {
  return rulingsSchema.safeParse(value).data?.sort((a, b) => a.item - b.item)
}

/** Text without its layout and escapes, which change as it passes through a call's arguments or a model. */
function letters(text: string): string {
  return text.replace(/\\+[nrt]|[^\p{L}\p{N}]/gu, '')
}

/** Tells a list that only repeats the prompt: its sample of the format, or verdicts that the agent wrote for itself. */
function echoOf(prompt: string): (list: VerdictList) => boolean {
  const promptLetters = letters(prompt)
  const planted = new Set(
    splitLists(prompt).flatMap((part) => (typeof part === 'string' ? [] : (JSON.stringify(rulingsOf(part)) ?? []))),
  )
  return (list) =>
    (letters(list.raw) !== '' && promptLetters.includes(`verdicts${letters(list.raw)}`)) ||
    planted.has(JSON.stringify(rulingsOf(list)))
}

function faultOf(list: VerdictList, count: number): string | undefined {
  if (list.value === undefined) return 'holds JSON that is damaged or cut short'
  const rulings = rulingsOf(list)
  if (!rulings)
    return 'has an entry without an item number, with an unknown kind, or without a verdict of met, partly, unmet or undecided'
  const stray = rulings.find(({ item }) => item < 1 || item > count)
  if (stray) return `grades item ${stray.item}, which was not asked for`
  const repeated = rulings.find(({ item }, index) => item === rulings[index - 1]?.item)
  if (repeated) return `grades item ${repeated.item} twice`
  if (rulings.length < count) return `grades ${rulings.length} of ${count} items`
  // JSON.parse keeps only the last of two equal keys.
  const verdictKeys = list.raw.match(/(?<!\\)"verdict"\s*:/g) ?? []
  return verdictKeys.length > count ? 'gives an item two verdicts' : undefined
}

/** Exactly one ruling for each of `count` items, in order. Anything less certain throws. */
export function readReply(reply: string, prompt: string, count: number, redact: Redact): Ruling[] {
  const own = reply.replaceAll(prompt.trim(), '')
  function refuse(fault: string): never {
    const shown = own.trim() && ` It began: ${oneLine(redact(own), 200)}`
    throw new ReplayerError(`The judge's reply ${fault}. Try again, or use a more capable model.${shown}`)
  }

  const found = listsOutsideThinking(own)
  if (found.length > MOST_LISTS) refuse('repeats itself')
  if (!found.length) refuse(reply.trim() ? 'holds no verdicts' : 'is empty')
  const isEcho = echoOf(prompt)
  const lists = found.filter((list) => !isEcho(list))
  const fault = lists.map((list) => faultOf(list, count)).find(Boolean)
  if (fault) refuse(fault)

  const readings = lists.map((list) => rulingsOf(list) ?? [])
  const outcomes = new Set(readings.map((rulings) => rulings.map(({ verdict }) => verdict).join()))
  if (outcomes.size > 1) refuse('holds verdicts that contradict each other')
  return readings.at(-1) ?? refuse('only repeats text from the prompt')
}
