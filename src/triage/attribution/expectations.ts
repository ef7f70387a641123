import { outline, splitMarkers } from '../../rubric/outline.ts'

const MOST_STATEMENTS = 40
const TELLS_WHAT_WAS = /root[ -]cause|evidence|根因|根本原因|证据/i
const TELLS_WHAT_TO_DO =
  /rubric|recommend|action|remedia|mitigat|resolution|\bfix|follow[ -]?up|lesson|prevent|next step|impact|went well|got lucky|评分|建议|措施|改进|修复|处理|影响/i
/** Advice is not evidence, and nor is what was not the cause, or was only suspected. */
const NO_FACT =
  /^\W*(?:recommend|suggest|propos|advis|avoid|(?:do|does|must|should)(?: not|n't)|never\b|we (?:fixed|should|will))|\brul(?:es?|ed) out|red herring|\b(?:first|initially|wrongly) (?:suspect|thought|assum|blam|believ)|unrelated|not (?:the|a) (?:root )?cause|建议|排除|无关|^不/i

/** Whether a rubric item or a sentence states something that a tool could have shown. */
export const statesFact = (text: string): boolean => !NO_FACT.test(text)

/** The sentences under the root cause and the evidence of an expected.md. A line of pasted output counts as a quotation. */
export function statementsIn(markdown: string): string[] {
  const open: { depth: number; text: string }[] = []
  const blocks = new Map<number, string>()
  for (const { heading, text, role, block, number } of outline(markdown)) {
    if (heading && !heading.buried) {
      while ((open.at(-1)?.depth ?? 0) >= heading.depth) open.pop()
      open.push(heading)
      continue
    }
    const sections = open.filter(({ depth }) => depth > 1 || open.length === 1)
    if (!sections.some((one) => TELLS_WHAT_WAS.test(one.text))) continue
    if (sections.some((one) => TELLS_WHAT_TO_DO.test(one.text)) || /^\s*(?:```|~~~|$)/.test(text)) continue
    if (role !== 'text') blocks.set(number, `\`${text.trim().replaceAll('`', '')}\``)
    else blocks.set(block, `${blocks.get(block) ?? ''} ${splitMarkers(text).content}`.trim())
  }
  return [...blocks.values()]
    .flatMap((text) => (/^`[^`]*`$/.test(text) ? text : text.split(/(?<=[.!?])\s+(?=[A-Z`])|(?<=[。！？])/)))
    .map((sentence) => sentence.trim())
    .filter((sentence) => sentence.length <= 600 && !/^TODO\b/.test(sentence) && statesFact(sentence))
    .slice(0, MOST_STATEMENTS)
}

const QUOTATION = /`([^`]+)`|"([^"]+)"|“([^”]+)”|「([^」]+)」/g

export function quotationsIn(text: string): string[] {
  return [...text.matchAll(QUOTATION)].map(([quoted]) => quoted.slice(1, -1))
}

/** A line of output shows one fact, and a sentence often joins several. What a clause denies is left out. */
export function clausesOf(text: string): string[] {
  return text
    .split(
      /[;；，]|, | (?:so|because|but|which|while|and then) |(?=\b(?:rather than|instead of) |而不是|而非)|导致|造成/,
    )
    .filter((clause) => !/^\s*(?:and )?(?:not |rather than|instead of|而不是|而非|不是|并非)/.test(clause))
}
