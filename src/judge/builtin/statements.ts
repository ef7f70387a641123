import { type Doubt, doubtIn, doubtInHeading, takesBack } from './stance.ts'

/** A sentence or a table row of an answer. */
export interface Statement {
  /** Verbatim. */
  text: string
  /** The heading or lead-in that it stands under. */
  heading: string
  /** Whether it completes the heading, as a value does its label. One entry of a longer list does not. */
  opens: boolean
  /** Why it is not asserted, if its surroundings say so. */
  doubt?: Doubt
}

const ITEM_MARK = /^\s*(?:[-*+•]|\d{1,3}[.)、])\s+/
const SENTENCE_END = /(?<=[.!?][*_"”')]{0,3})(?<!\b(?:e\.g|i\.e|vs|etc|Mr|Dr|Inc|U\.S)\.)\s+|(?<=[。！？])/
const BLOCK_START = /^\s*(?:[-*+•]\s|\d{1,3}[.)、]\s|[#>|]|```|~~~|[\w"]+: |\*\*|$)/

/** Lines, with those of a wrapped paragraph kept together so that a "not" stays with what it denies. */
function blocksOf(answer: string): string[] {
  const blocks: string[] = []
  let open = false
  for (const line of answer.split('\n')) {
    if (open && !BLOCK_START.test(line)) blocks[blocks.length - 1] += `\n${line}`
    else blocks.push(line)
    open = /[^\s:：|]/.test(line.trimEnd().slice(-1)) && !/^\s*(?:#|```|~~~|\*\*[^*]*\*\*\s*$)/.test(line)
  }
  return blocks
}

/** An answer's statements, each with the doubt that its section, list, table or neighbour casts on it. */
export function statementsOf(answer: string): Statement[] {
  const statements: Statement[] = []
  let sections: { level: number; text: string; doubt?: Doubt }[] = []
  let leadIn: { text: string; doubt?: Doubt; used: boolean } | undefined
  let parent: { indent: number; doubt?: Doubt } | undefined
  let tableDoubt: Doubt | undefined
  let inTable = false
  let inFence = false
  let wasListed = false
  let awaitsValue = false
  for (const block of blocksOf(answer)) {
    const line = block.trim()
    if (/^(?:```|~~~)/.test(line)) inFence = !inFence
    if (!line || /^(?:```|~~~)/.test(line)) continue
    const level = inFence
      ? 0
      : (/^#{1,6}(?= )/.exec(line)?.[0].length ?? (/^\*\*[^*]{1,80}\*\*[:：]?$|<summary>/.test(line) ? 7 : 0))
    if (level) {
      sections = [
        ...sections.filter((section) => section.level < level),
        { level, text: line, doubt: doubtInHeading(line) },
      ]
      leadIn = undefined
    }
    const isRow = line.startsWith('|')
    const isListed = ITEM_MARK.test(block)
    if (isRow && !inTable) tableDoubt = doubtIn(line)
    inTable = isRow
    if (!isRow && !isListed && !inFence && leadIn?.used) leadIn = undefined
    const indent = block.search(/\S/)
    if (parent && indent <= parent.indent) parent = undefined

    const inherited = sections.find((section) => section.doubt)?.doubt ?? leadIn?.doubt ?? parent?.doubt
    const doubt = inherited ?? (isRow ? (tableDoubt ?? rowDoubt(line)) : markupDoubt(line))
    const heading = leadIn?.text ?? sections.at(-1)?.text ?? ''
    const sentences = isRow ? [line] : line.replace(ITEM_MARK, '').split(SENTENCE_END)
    for (const text of sentences.map((sentence) => sentence.trim()).filter(Boolean)) {
      const previous = statements.at(-1)
      if (previous && !level && !isRow && takesBack(text)) previous.doubt ??= 'dismissed'
      if (previous && isListed && wasListed) previous.opens = false
      const opens = awaitsValue && !level && !isRow
      statements.push({
        text,
        heading: heading.slice(0, 200),
        opens,
        doubt: doubt ?? labelDoubt(line) ?? (level ? topicDoubt(line) : undefined),
      })
      awaitsValue = level > 0 || (!isListed && /[:：]\**$/.test(text))
    }

    if (leadIn) leadIn.used = true
    wasListed = isListed
    const last = sentences.at(-1) ?? ''
    if (isListed) parent ??= { indent, doubt: doubtIn(line) }
    else if (!level && !inFence && /[:：]\**$/.test(last))
      leadIn = { text: last, doubt: doubtInHeading(last), used: false }
    else if (!level && !isRow && !inFence && doubtIn(last)) leadIn = { text: '', doubt: doubtIn(last), used: true }
  }
  return statements
}

function rowDoubt(row: string): Doubt | undefined {
  return row.split('|').some((cell) => takesBack(cell.trim()) || /^\s*(?:rejected|normal|正常)\s*$|[❌✗✘]/i.test(cell))
    ? 'dismissed'
    : undefined
}

/** "## The disk is full" may head the section that refutes it. "## Root cause: the disk" is a conclusion. */
function topicDoubt(heading: string): Doubt | undefined {
  return /(?:cause|根因|原因)\**(?:[:：是]| is)|[.。]\**$/i.test(heading) ? undefined : 'a heading'
}

function markupDoubt(line: string): Doubt | undefined {
  if (/^(?:>|["“].*["”]$)/.test(line) || line.includes('<!--')) return 'reported'
  if (/^[-*+] \[ \]/.test(line)) return 'asked'
  return /~~|[❌✗✘]/.test(line) ? 'dismissed' : undefined
}

/** "Ruled out: A. B." and `ruled_out: A` cover all that follows the label. */
function labelDoubt(line: string): Doubt | undefined {
  const label = /^[^:：]{1,40}(?=[:：])/.exec(line)?.[0]
  return label === undefined ? undefined : doubtInHeading(label.replaceAll('_', ' '))
}
