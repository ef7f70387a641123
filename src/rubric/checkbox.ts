export interface Checkbox {
  /** What follows the box on its line. */
  rest: string
  wellFormed: boolean
}

const MARKERS = /^(?:[\s>]|[-*+](?=\s)|\d{1,9}[.)](?=\s))*/
/** Whatever people type, or an editor substitutes, for a bullet and a box. */
const NEAR_CHECKBOX =
  /^((?:[-*+•·–—－＊＋|\\]|\d{1,9}[.)、．）]?)?\s*)(\\?[[［【]\s*(?:[xXｘＸ×✓✔✅√vVoO*?_~/.-]\ufe0f?\s*)?\\?[\]］】]|[☐☑☒□]|\[\s(?=[^\]]*$))/

/** Splits a line into its quote and list markers, and its content. */
export function splitMarkers(text: string): { bulleted: boolean; content: string } {
  const markers = MARKERS.exec(text.slice(0, 1000))?.[0] ?? ''
  return { bulleted: /[-*+.)]/.test(markers), content: text.slice(markers.length).trim() }
}

/** The checkbox that a line starts with, or was meant to. */
export function readCheckbox(text: string): Checkbox | undefined {
  const { bulleted, content } = splitMarkers(text.replace(/^\s*(?:<[^<>]*>\s*){1,8}/, ''))
  const [all, bullet = '', box = ''] = NEAR_CHECKBOX.exec(content) ?? []
  if (all === undefined) return undefined
  const rest = content.slice(all.length)
  const isLink = /[^\s[\]]/.test(box) && /^[([:]/.test(rest)
  const isWrappedProse = !bulleted && !/\D/.test(bullet.trim()) && !/^(?:\[[ xX]\]|[［【]\s?[］】]|[☐☑☒□])$/.test(box)
  if (isLink || isWrappedProse) return undefined
  return { rest: rest.trim(), wellFormed: bulleted && !bullet && /^\[[ xX]\]$/.test(box) && !/^\S/.test(rest) }
}
