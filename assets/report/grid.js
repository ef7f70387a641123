import { byId, element } from './elements.js'
import { sign } from './outcomes.js'
import { pagedTable } from './pager.js'

/** The case-by-item grid. An item that is filtered out keeps its place, so that a column is always the same item. */
export function startGrid(itemButton, onDraw) {
  let matching = new Set()

  function cell(item) {
    if (!matching.has(item)) return element('span.sign.filtered', { 'aria-hidden': true }, '·')
    const label = `${item.owner.id}, item ${item.index + 1}, ${item.outcome}: ${item.title}`
    return itemButton(item, { 'aria-label': label, title: label }, sign(item.outcome, item.green))
  }

  const rowOf = ({ id, title, items }) =>
    element(
      'tr',
      {},
      element('th', { scope: 'row', title: `${id} ${title}` }, element('b', {}, id), element('span.muted', {}, title)),
      element('td', {}, element('div.cells', {}, items.map(cell))),
      element('td.figure', {}, `${items.filter(({ green }) => green).length}/${items.length} green`),
    )

  const show = pagedTable({ table: byId('grid'), controls: byId('grid-pager'), noun: 'cases', rowOf, onDraw })
  return (items) => {
    matching = new Set(items)
    show([...new Set(items.map(({ owner }) => owner))])
  }
}
