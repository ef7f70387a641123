import { showDetail } from './detail.js'
import { byId, element, fill, plural, readBlock } from './elements.js'
import { startFilters } from './filters.js'
import { startGrid } from './grid.js'
import { startPlot } from './plot.js'

const { project, cases, base } = readBlock('overview')
for (const [index, owner] of cases.entries()) {
  owner.index = index
  owner.isRed = owner.items.some(({ green }) => !green)
  for (const [place, item] of owner.items.entries()) {
    Object.assign(item, { owner, index: place, address: `#${encodeURIComponent(owner.id)}:${item.line}` })
  }
}
const allItems = cases.toSorted((a, b) => b.isRed - a.isRed).flatMap(({ items }) => items)
let current
let opener

function markCurrent() {
  for (const button of document.querySelectorAll('[data-address]')) {
    button.ariaCurrent = button.dataset.address === current?.address
  }
}

function select(item) {
  if (item.owner !== current?.owner) byId('detail').scrollTop = 0
  current = item
  showDetail(item, openItem)
  markCurrent()
}

function openItem(item) {
  select(item)
  history.replaceState(null, '', item.address)
  byId('detail').querySelector('[aria-expanded=true]').focus()
}

function selectAddressed() {
  const addressed = allItems.find(({ address }) => address === location.hash)
  select(addressed ?? allItems.find(({ green }) => !green) ?? allItems[0])
}

function listButton(item, attributes, content) {
  const click = ({ currentTarget }) => {
    opener = currentTarget
    openItem(item)
  }
  return element('button', { ...attributes, 'data-address': item.address, click }, content)
}

function showTotals() {
  const red = cases.filter(({ isRed }) => isRed).length
  const all = plural(cases.length, 'case')
  document.title = `${project}: replayer report`
  fill(
    byId('totals'),
    element(red ? 'b.fail' : 'b.pass', {}, red ? `${red.toLocaleString('en')} of ${all} red` : `${all}, all green`),
    ` · ${project}`,
    base && ` · against ${base.ref} (${base.commit})`,
  )
  const removed = base?.removed.map((line) => element('li', {}, line)) ?? []
  const summary = element('summary', {}, `Removed or reworded since the base: ${removed.length}`)
  fill(
    byId('base-notes'),
    base?.note && element('p', {}, base.note),
    removed.length && element('details', {}, summary, element('ul', {}, removed)),
  )
}

function startTheme() {
  const button = byId('theme')
  button.ariaPressed = matchMedia('(prefers-color-scheme: dark)').matches
  button.addEventListener('click', () => {
    const isDark = button.ariaPressed !== 'true'
    button.ariaPressed = isDark
    document.documentElement.style.colorScheme = isDark ? 'dark' : 'light'
  })
}

function onShortcut(event) {
  if (event.target === byId('search') || event.ctrlKey || event.metaKey) return
  if (event.key === '/') {
    event.preventDefault()
    byId('search').focus()
  } else if (event.key === 'Escape') {
    const target = opener?.isConnected ? opener : byId('grid').querySelector('[tabindex="0"]')
    target?.focus()
  }
}

const views = [startGrid(listButton, markCurrent), startPlot(Boolean(base), listButton, markCurrent)]
startFilters(allItems, (items) => {
  for (const show of views) show(items)
})
showTotals()
startTheme()
selectAddressed()
addEventListener('hashchange', selectAddressed)
addEventListener('keydown', onShortcut)
