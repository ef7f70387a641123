// A parser wants one whole, valid document. Tools print a part of one, among other text, cut off at either end.
// So this reads only what the rules need, which is what belongs to what, and never fails.

/** A value with its key. An element of a list has the key ''. */
export interface Field {
  key: string
  /** A scalar, as it is written and without its quotes, and where that begins. */
  value: string
  start: number
  fields: Field[]
  parent?: Field
}

/** The key of a field whose own line was cut off. */
export const CUT_OFF = '…'
/** Anything deeper is read as if it were at this depth. */
const DEEPEST = 64

export function addField(parent: Field | undefined, key: string, value = '', start = 0): Field {
  const field: Field = { key, value, start, fields: [], parent }
  parent?.fields.push(field)
  return field
}

const FLOW_START = /[{[]\s{0,80}["']|\{ ?\w{1,60}: |"[\w.-]{1,100}" ?:[ {["]/g
const FLOW_TOKEN =
  /[\s,]*(?:(\{|\[(?!REDACTED))|([}\]])|(?:"((?:[^"\\\n]+|\\.){0,20000})"?|'([^'\n]*)'|((?:\[REDACTED\]|[^\s,:{}[\]"]+|:(?=[^\s"{[])){1,64}))( ?:)?|[\s\S]|$)/y
/** This many words in a row that belong to no key are prose, so the document has broken off. */
const PROSE_WORDS = 4

/** Reads one JSON value, Python literal or YAML flow collection into `root`, and returns where it ends. */
function readFlow(text: string, from: number, root: Field, offset = 0): number {
  const isHeadless = text[from] === '"'
  const open: Field[] = isHeadless ? [root] : []
  let key = ''
  let strays = 0
  FLOW_TOKEN.lastIndex = from
  for (let token = FLOW_TOKEN.exec(text); token?.[0]; token = FLOW_TOKEN.exec(text)) {
    const [, opens, closes, double, single, bare, colon] = token
    const end = FLOW_TOKEN.lastIndex
    const value = double ?? single ?? bare
    const top = open[Math.min(open.length, DEEPEST) - 1]
    if (opens) open.push(top ? addField(top, key) : root)
    else if (closes && isHeadless && open.length === 1) adopt(root)
    else if (closes) open.pop()
    else if (value === undefined) continue
    else if (colon) {
      key = value
      if (bare === undefined) strays = 0
      continue
    } else {
      strays = bare === undefined || key || text[end] === ',' ? 0 : strays + 1
      if (strays >= PROSE_WORDS) return end
      const isClosed = bare === undefined && end - token.index > value.length + 1 && /["']/.test(text[end - 1] ?? '')
      const start = offset + end - value.length - (isClosed ? 1 : 0)
      if (!strays || text[end] === ']') addField(top, key, value, start)
      // A Python literal needs no escapes in a JSON string, so no other layer opens it.
      if (double?.includes("{'") && !double.includes('"'))
        readFlow(double, double.indexOf("{'"), addField(top, ''), start)
    }
    key = ''
    if (open.length === 0) return end
  }
  return text.length
}

/** The start was cut off, so the fields read since the last such place belong to a key that is not shown. */
function adopt(root: Field): void {
  const orphans = root.fields.splice(root.fields.findLastIndex(({ key }) => key === CUT_OFF) + 1)
  const owner = addField(root, CUT_OFF)
  owner.fields = orphans
  for (const orphan of orphans) orphan.parent = owner
}

export function* flowDocuments(text: string): Iterable<Field> {
  for (let at = 0; ; ) {
    FLOW_START.lastIndex = at
    const start = FLOW_START.exec(text)?.index
    if (start === undefined) return
    const root = addField(undefined, '')
    at = readFlow(text, start, root)
    yield root
  }
}

const LINE =
  /( *)((?:- +){0,4})(?:([\w./@-]{1,253}|"[^"\n]{1,253}"|'[^'\n]{1,253}') {0,40}:(?:[ \t]+|(?=\r?\n|$)))?([^\n]*)\n?/y
const SCALAR = /(?:!!\w+ |&[\w-]+ )?(?:"((?:[^"\\]+|\\.){0,20000})|'((?:[^']+|''){0,2000})|(.*))/dy

/** Reads YAML by its indentation. A block of text is read as YAML too, since it is often a file. */
export function* blockDocuments(original: string): Iterable<Field> {
  // In a diff, a line's sign is part of its indentation.
  const text = /^(?:@@ |\+ {2})/m.test(original) ? original.replace(/^[+-](?!--)/gm, ' ') : original
  let root = addField(undefined, '')
  let rootColumn = 0
  const open: { column: number; field: Field }[] = []
  for (let at = 0; at < text.length; ) {
    LINE.lastIndex = at
    const [line = '\n', indent = '', dashes = '', written, rest = ''] = LINE.exec(text) ?? []
    const key = written?.replace(/^["']|["']$/g, '') ?? ''
    const column = indent.length + dashes.length
    const from = at + line.length - rest.length - (line.endsWith('\n') ? 1 : 0)
    at += line.length
    if (!key && !dashes && /^\s*(?:#|$|\.\.\.|…)/.test(rest)) continue

    // A list may stand in the same column as its key.
    const depth = dashes ? indent.length + 0.5 : column
    while ((open.at(-1)?.column ?? -1) >= depth) open.pop()
    const isProse = !key && !dashes && open.length === 0
    if (root.fields.length > 0 && open.length === 0 && (isProse || (key && !dashes && key === root.fields[0]?.key))) {
      yield root
      root = addField(undefined, '')
    }
    if (isProse) continue
    if (open.length === 0) {
      if (root.fields.length > 0 && column < rootColumn && !dashes) adopt(root)
      rootColumn = indent.length
    }
    let parent = open[Math.min(open.length, DEEPEST) - 1]?.field ?? root
    if (dashes && key) {
      parent = addField(parent, '')
      open.push({ column: depth, field: parent })
    }
    const field = addField(parent, key)
    readScalar(rest.trimEnd(), from, field)
    if (key || dashes) open.push({ column: key ? column : depth, field })
  }
  yield root
}

function readScalar(rest: string, from: number, field: Field): void {
  if (/^(?:[|>][-+\d]{0,2}|&[\w-]+|#.*)?$/.test(rest)) return
  if (field.key && /^(?:\{ ?["'\w}]|\[(?!REDACTED))/.test(rest) && /[}\]]$/.test(rest)) {
    readFlow(rest, 0, field, from)
    return
  }
  SCALAR.lastIndex = 0
  const match = SCALAR.exec(rest)
  const [start, end] = match?.indices?.findLast(Boolean) ?? [0, 0]
  const value = rest.slice(start, end)
  field.value = match?.[3] === undefined ? value : value.replace(/\s#.*/, '').trimEnd()
  field.start = from + start
}
