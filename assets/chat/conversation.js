import { byId, element, fill } from '../report/elements.js'

const SIGNS = { completed: '✓', error: '✕', running: '…', unfinished: '–' }
const NEAR_END_PIXELS = 60

const cutOff = (call) => (call.status === 'running' ? { ...call, status: 'unfinished' } : call)

/** The API's messages as the blocks that the page shows. */
export function blocksOf(messages) {
  return messages.flatMap(({ role, content, tool_calls: calls = [], partial, error }, index) =>
    [
      content && { kind: role === 'user' ? 'user' : calls.length ? 'remark' : 'answer', text: content },
      ...calls.map((call) => ({ kind: 'call', call: messages[index + 1]?.error ? cutOff(call) : call })),
      partial && { kind: 'partial', text: partial },
      error && { kind: error.kind === 'stopped' ? 'stopped' : 'failure', text: error.message },
    ].filter(Boolean),
  )
}

/** Adds a streamed event to the blocks. */
export function applyEvent(blocks, event) {
  const last = blocks.at(-1)
  if (event.type === 'text' && last.kind === 'partial') last.text += event.content
  else if (event.type === 'text') blocks.push({ kind: 'partial', text: event.content })
  else if (event.type === 'retract' && last.kind === 'partial') blocks.pop()
  else if (event.type === 'tool_result') last.call = event
  else if (event.type === 'tool_call') {
    if (last.kind === 'partial') Object.assign(last, { kind: 'remark', text: last.text.trim() })
    blocks.push({ kind: 'call', call: event })
  }
}

/** A call's node is kept as its status changes, so that it stays open and keeps the focus. */
function drawCall(node, { id, name, arguments: given, status, result }) {
  const state = `${id} ${status}`
  if (node.dataset.state === state) return
  node.dataset.state = state
  fill(
    node.firstChild,
    element(`span.sign.${status}`, { 'aria-hidden': 'true' }, SIGNS[status]),
    element('b', {}, name),
    element('code.muted', {}, JSON.stringify(given).slice(0, 200)),
    element(`span.status.${status}`, {}, status),
  )
  fill(
    node.lastChild,
    element('h2', {}, 'Arguments'),
    element('pre', {}, JSON.stringify(given, null, 2)),
    result !== undefined && [element('h2', {}, 'Result'), element('pre', {}, result)],
  )
}

function nodeFor({ kind }) {
  return kind === 'call' ? element('details.call', {}, element('summary'), element('div')) : element(`p.${kind}`)
}

/** Shows the blocks, touching only what changed, and follows the end unless the reader has scrolled away. */
export function draw(blocks) {
  const [scroller, list] = [byId('scroller'), byId('conversation')]
  const follows = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PIXELS
  const nodes = [...list.children]
  for (const node of nodes.slice(blocks.length)) node.remove()
  blocks.forEach((block, index) => {
    const old = nodes[index]
    const node = old?.className === block.kind ? old : nodeFor(block)
    if (!old) list.append(node)
    else if (node !== old) old.replaceWith(node)
    if (block.kind === 'call') drawCall(node, block.call)
    else if (node.textContent !== block.text) node.textContent = block.text
  })
  byId('welcome').hidden = blocks.length > 0
  if (follows) scroller.scrollTop = scroller.scrollHeight
}
