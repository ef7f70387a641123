export const byId = (id) => document.getElementById(id)

export const readBlock = (id) => JSON.parse(byId(id).textContent)

export const plural = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`

/** Sets an element's children, skipping falsy ones. A string always becomes a text node. */
export function fill(parent, ...children) {
  parent.replaceChildren()
  for (const child of children.flat(Infinity)) if (child) parent.append(child)
  return parent
}

/** `name` is a tag and its classes, as in `p.muted`. A function among the attributes listens for that event. */
export function element(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split('.')
  const node = document.createElement(tag)
  if (classes.length) node.className = classes.join(' ')
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(key, value)
    else if (value !== undefined) node.setAttribute(key, value)
  }
  return fill(node, children)
}

/** Makes a table's buttons one tab stop, with arrow keys inside. `turn(step)` is asked for the next page at an edge. */
export function steerByArrows(table, turn) {
  const rows = () => [...table.tBodies[0].rows].map((row) => [...row.querySelectorAll('button')])
  table.addEventListener('focusin', ({ target }) => makeTabStop(table, target))
  table.addEventListener('keydown', (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return
    const all = rows()
    const y = all.findIndex((row) => row.includes(event.target))
    if (y < 0) return
    const x = all[y].indexOf(event.target)
    const below = (row) => row?.[Math.min(x, row.length - 1)]
    const move = {
      ArrowLeft: () => all[y][x - 1],
      ArrowRight: () => all[y][x + 1],
      ArrowUp: () => below(all[y - 1] ?? (turn(-1) ? rows().at(-1) : undefined)),
      ArrowDown: () => below(all[y + 1] ?? (turn(1) ? rows()[0] : undefined)),
      PageUp: () => below(turn(-1) ? rows()[0] : all[0]),
      PageDown: () => below(turn(1) ? rows()[0] : all.at(-1)),
      Home: () => all[y][0],
      End: () => all[y].at(-1),
    }[event.key]
    if (!move) return
    event.preventDefault()
    move()?.focus()
  })
}

export function makeTabStop(table, stop = table.querySelector('button')) {
  for (const button of table.querySelectorAll('button')) button.tabIndex = button === stop ? 0 : -1
}
