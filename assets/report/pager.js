import { element, fill, makeTabStop, steerByArrows } from './elements.js'

const PAGE_ROWS = 25

/** A table that draws one page of rows, however many there are. Returns the function that gives it its entries. */
export function pagedTable({ table, controls, noun, head, rowOf, onDraw }) {
  let entries = []
  let first = 0
  const range = element('span')
  const back = element('button', { 'aria-label': `Previous ${noun}`, click: () => turn(-1) }, '‹')
  const forward = element('button', { 'aria-label': `Next ${noun}`, click: () => turn(1) }, '›')
  const has = (step) => first + step * PAGE_ROWS >= 0 && first + step * PAGE_ROWS < entries.length

  function draw() {
    const page = entries.slice(first, first + PAGE_ROWS)
    const nothing = element('tr', {}, element('td.muted', { colspan: 3 }, `No ${noun} match.`))
    fill(table, page.length && head, element('tbody', {}, page.length ? page.map(rowOf) : nothing))
    controls.hidden = entries.length <= PAGE_ROWS
    range.textContent = `${first + 1}–${first + page.length} of ${entries.length.toLocaleString('en')}`
    back.ariaDisabled = !has(-1)
    forward.ariaDisabled = !has(1)
    makeTabStop(table)
    onDraw()
  }

  function turn(step) {
    if (!has(step)) return false
    first += step * PAGE_ROWS
    draw()
    return true
  }

  fill(controls, range, back, forward)
  steerByArrows(table, turn)
  return (shown) => {
    entries = shown
    first = 0
    draw()
  }
}
