import { byId, element, fill, plural } from './elements.js'
import { changeOf, SIGNS, sign } from './outcomes.js'

const folded = (text) => text.normalize('NFKC').toLowerCase()

/** Calls `show` with the items that pass the filters, now and whenever those change. */
export function startFilters(items, show) {
  const texts = items.map(({ owner, title }) => folded(`${owner.id} ${owner.title} ${title}`))
  const chosen = new Set()

  function apply() {
    const words = folded(byId('search').value).split(/\s+/)
    const matching = items.filter(
      (item, index) =>
        (!chosen.size || [...chosen].some((holds) => holds(item))) &&
        words.every((word) => texts[index].includes(word)),
    )
    byId('matches').textContent = `${matching.length.toLocaleString('en')} of ${plural(items.length, 'item')}`
    show(matching)
  }

  function toggle(name, holds, icon) {
    const matching = items.filter(holds)
    const click = ({ currentTarget }) => {
      if (!chosen.delete(holds)) chosen.add(holds)
      currentTarget.ariaPressed = chosen.has(holds)
      apply()
    }
    const label = [icon(matching), `${name} `, element('b', {}, matching.length.toLocaleString('en'))]
    return matching.length && element('button', { 'aria-pressed': false, click }, label)
  }

  fill(
    byId('outcomes'),
    Object.keys(SIGNS).map((name) =>
      toggle(
        name,
        ({ outcome }) => outcome === name,
        ([item]) => sign(name, item?.green),
      ),
    ),
    toggle(
      'below the base',
      (item) => changeOf(item) < 0,
      () => element('span.sign.fail', { 'aria-hidden': true }, '▼'),
    ),
  )
  byId('search').addEventListener('input', apply)
  apply()
}
