import { type Finding, finding, lastGroup, matchAt, matches } from './finding.ts'
import { holdsSecret, kindOf } from './secret-names.ts'
import { isOpaque, isPlaceholder } from './secret-values.ts'

const VAULT_HEAD = /=+ Data =+\r?\nKey +Value\r?\n-+ +-+\r?\n/y
const VAULT_ROW = /\S+ +([^\r\n]+)(?:\r?\n|$)/dy
/** A line with cells, as SQL clients, Markdown and CSV have them. */
const HEAD = /(?:pass(?:word|wd)|secret|token|_key|authentication_string)(?=[ \t]{0,80}[|│,\t\r\n])/gi
const RULE = /^[-+=|:\s─┼├┤]*$/

/** `vault kv get` lists a secret's values under any keys. */
function vaultRows(text: string): Finding[] {
  const found: Finding[] = []
  for (const { index } of matches(/= Data =/g, text)) {
    const head = matchAt(VAULT_HEAD, text, index)
    if (!head || index < (found.at(-1)?.end ?? 0)) continue
    VAULT_ROW.lastIndex = index + head.length
    for (let row = VAULT_ROW.exec(text); row && / {2}/.test(row[0]); row = VAULT_ROW.exec(text))
      found.push(lastGroup(row))
  }
  return found.filter(({ value }) => !isPlaceholder(value))
}

/** The cells below a heading that says secret. */
function columns(text: string): Finding[] {
  const found: Finding[] = []
  let done = 0
  for (const { index } of matches(HEAD, text)) {
    if (index < done) continue
    const lineStart = text.lastIndexOf('\n', index) + 1
    const head = matchAt(/[^\n]*/y, text, lineStart)
    done = lineStart + head.length + 1
    const bar = /[|│\t,]/.exec(head)?.[0]
    const names = bar ? head.split(bar).map((cell) => cell.trim().replace('authentication_string', 'password')) : []
    if (!bar || !names.every((name) => /^(?:[A-Za-z][\w ]{0,40})?$/.test(name)) || !names.some(kindOf)) continue
    while (done < text.length) {
      const row = matchAt(/[^\n]*/y, text, done)
      const cells = row.split(bar)
      if (cells.length !== names.length && !(row && RULE.test(row))) break
      let at = done
      for (const [i, cell] of cells.entries()) {
        const value = cell.trim()
        const start = at + cell.indexOf(value)
        // The first line may have been a row, and no heading, so words stay.
        if (!RULE.test(value) && isOpaque(value, 6) && holdsSecret(names[i] ?? '', value))
          found.push(finding(text, start, start + value.length))
        at += cell.length + 1
      }
      done += row.length + 1
    }
  }
  return found
}

export function tabledSecrets(text: string): Finding[] {
  return [...vaultRows(text), ...columns(text)]
}
