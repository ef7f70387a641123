import { byId, element, fill, readBlock } from './elements.js'
import { sign } from './outcomes.js'
import { describeRates } from './plot.js'
import { timelineView } from './timeline.js'

const IN_TRIAL = { pass: 'met', assisted: 'met after a follow-up', fail: 'not met' }

function showQuote() {
  const quote = byId('detail').querySelector('mark.chosen')
  quote.tabIndex = -1
  quote.focus({ preventScroll: true })
  quote.scrollIntoView({ block: 'center' })
}

function explanation(item, { text, why, quote, reason }) {
  return element(
    `div.why${item.green ? '' : '.red'}`,
    {},
    text !== item.title && element('p.muted', {}, text),
    why && element('pre', {}, why),
    quote && element('p', {}, item.outcome === 'known' && 'Closest: ', element('q', {}, quote)),
    reason && element('p', {}, reason),
    element('p.muted', {}, describeRates(item)),
    element('p.muted', {}, `cases/${item.owner.id}/expected.md:${item.line}`),
  )
}

/** It opens on a trial that shows the item's trouble, if there is one. */
function transcripts(timelines, chosen) {
  const view = element('div')
  const tabs = timelines.map(({ name, results }, index) => {
    const result = results[chosen]
    const attributes = { 'aria-label': `${name}: ${IN_TRIAL[result] ?? result}`, click: () => open(index) }
    return element('button', attributes, sign(result), name)
  })
  const source = element('span.muted')
  const jump = element('button.jump', { click: showQuote }, 'Go to quote')

  function open(index) {
    for (const tab of tabs) tab.ariaPressed = tab === tabs[index]
    source.textContent = timelines[index].source
    fill(view, timelineView(timelines[index], chosen))
    jump.hidden = !view.querySelector('mark.chosen')
  }

  const troubled = timelines.findIndex(({ name, results }) => name !== 'Incident' && results[chosen] !== 'pass')
  open(Math.max(0, troubled))
  return [element('div.trials', {}, tabs, source, jump), view]
}

/** Draws an item's case. Only now is that case's data parsed. */
export function showDetail(chosen, choose) {
  const { owner } = chosen
  const { rootCause, notes, items, timelines } = readBlock(`case-${owner.index}`)
  const entry = (item) =>
    element(
      'li',
      {},
      element(
        'button',
        { 'aria-expanded': item === chosen, click: () => choose(item) },
        sign(item.outcome, item.green),
        element('span', {}, item.title),
        element('span.verdict.muted', {}, item.outcome),
      ),
      item === chosen && explanation(item, items[item.index]),
    )
  fill(
    byId('detail'),
    element('h2', {}, owner.id, ' ', element('span.muted', {}, owner.title)),
    notes.map((note) => element('p.muted', {}, note)),
    rootCause && element('details', {}, element('summary', {}, 'Root cause'), element('p.words', {}, rootCause)),
    element('ol.items', {}, owner.items.map(entry)),
    timelines.length && transcripts(timelines, chosen.index),
  )
}
