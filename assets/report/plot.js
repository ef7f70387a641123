import { byId, element } from './elements.js'
import { changeOf, describeRate, shareOf, sign, tally } from './outcomes.js'
import { pagedTable } from './pager.js'

function interval(rate, kind) {
  const node = element(`span.interval.${kind}`)
  for (const [name, share] of Object.entries({ low: rate[2], high: rate[3], rate: shareOf(rate) })) {
    node.style.setProperty(`--${name}`, `${100 * share}%`)
  }
  return node
}

export function describeRates({ rate, base, isNew }) {
  const now = rate ? `Met unaided in ${describeRate(rate)}` : 'Not graded'
  return `${now}${base ? `; the base ${describeRate(base)}` : isNew ? '; not in the base' : ''}`
}

function figures(item) {
  const change = changeOf(item)
  return [
    item.isNew && element('span.muted', {}, 'new '),
    item.base && element('span.muted', {}, `${tally(item.base)} ${change ? '' : '= '}`),
    change && element(change < 0 ? 'b.fail' : 'b.pass', {}, change < 0 ? '▼ ' : '▲ '),
    item.rate ? tally(item.rate) : '–',
  ]
}

/** One interval for each item. Items of a case share their trials, so pooling them would overstate what is known. */
export function startPlot(hasBase, itemButton, onDraw) {
  byId('plot-key').textContent = hasBase
    ? '● now, ◇ base, with 95% Wilson intervals. Largest fall first.'
    : 'With 95% Wilson intervals. Lowest first.'

  function rowOf(item) {
    const label = [
      sign(item.outcome, item.green),
      element('span.owner.muted', {}, item.owner.id),
      element('span.label', {}, item.title),
    ]
    const rates = describeRates(item)
    const marks = [item.base && interval(item.base, 'base'), item.rate && interval(item.rate, 'now')]
    return element(
      'tr',
      {},
      element('th', { scope: 'row' }, itemButton(item, { title: `${item.outcome}: ${item.title}` }, label)),
      element('td', {}, element('div.track', { role: 'img', 'aria-label': rates, title: rates }, marks)),
      element('td.figure', {}, figures(item)),
    )
  }

  const ticks = ['0', '50', '100%'].map((tick) => element('span.tick', {}, tick))
  const columns = ['Item', element('div.axis', {}, ticks), 'Trials met'].map((name) => element('th', {}, name))
  const head = element('thead', {}, element('tr', {}, columns))
  const show = pagedTable({ table: byId('plot'), controls: byId('plot-pager'), noun: 'items', head, rowOf, onDraw })
  const height = ({ rate }) => (rate ? shareOf(rate) : 2)
  return (items) => show(items.toSorted((a, b) => changeOf(a) - changeOf(b) || height(a) - height(b)))
}
