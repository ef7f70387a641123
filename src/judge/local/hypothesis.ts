import { isNegated } from '../builtin/stance.ts'
import { termsOf } from '../builtin/terms.ts'
import { claimOf } from '../item-kind.ts'

const ADVICE = /^(?:(?:(?:must|should) )?(?:recommend|suggest|propose|advise)s?(?: that| to)?|fix:) /i
const TELLING = /^(?:warns?(?: that)?|gives) /i

/** Text as the model saw it in training: without Markdown. */
export function prose(text: string): string {
  return text
    .replace(/^[ \t]*(?:```|~~~).*$/gm, '')
    .replace(/^#{1,6} (.*)$/gm, '$1:')
    .replace(/`|\*\*/g, '')
    .replace(/\s+/g, ' ')
    .trim()
}

/** What an item claims, as statements of which any one meets it. Only advice has alternatives. */
export function hypothesesOf(item: string): string[] {
  const claim = claimOf(item).replace(TELLING, '')
  // The model finds a bare phrase such as "redis as the root cause" in any text that has its words.
  if (!ADVICE.test(claim)) return [claim.replace(/(?<!\bsuch) as (?=the |an? )/, ' is ')]
  const advice = claim.replace(ADVICE, '')
  const ways = advice.split(/,? or /)
  // "Killing or restarting the pod", and "A or B, and then C", do not come apart at the "or".
  const comeApart =
    !isNegated(advice) && !/\b(?:and|then)\b|;/i.test(advice) && ways.every((way) => termsOf(way).length > 1)
  return (comeApart ? ways : [advice]).map((way) => `The fix is ${way}`)
}
