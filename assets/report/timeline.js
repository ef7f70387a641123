import { element, plural } from './elements.js'

const STATUS = { error: 'failed', stuck: 'never returned' }

/** The chosen item's quotes stand out. Those of other items are only underlined. */
function highlight(marks, chosen, content) {
  const own = marks.find(({ item }) => item === chosen)
  const title = marks.map(({ item, met }) => `Item ${item + 1}: ${met ? 'met' : 'not met'}`).join(', ')
  return element(own ? `mark.chosen.${own.met ? 'met' : 'unmet'}` : 'mark', { title }, content)
}

function passages(list, chosen) {
  return list.map(({ text, marks, omitted }) => {
    if (omitted) return element('span.omitted', {}, `${plural(omitted, 'character')} clipped; the recording has them`)
    return marks ? highlight(marks, chosen, text) : text
  })
}

function callEntry({ number, call, status, arguments: args, result, marks }, chosen) {
  const summary = element(
    'summary',
    {},
    element('span.muted', {}, `${number} `),
    marks ? highlight(marks, chosen, call) : call,
    STATUS[status] && element('b.fail', {}, ` ✕ ${STATUS[status]}`),
  )
  const isOpen = marks?.some(({ item }) => item === chosen)
  const body = [
    args && element('pre', {}, passages(args)),
    element('pre', {}, result ? passages(result) : 'No result.'),
  ]
  return element('li.call', {}, element('details', { open: isOpen ? '' : undefined }, summary, body))
}

function speech(kind, speaker, content) {
  return element(`li.${kind}`, {}, element('span.speaker', {}, speaker), element('div.words', {}, content))
}

export function timelineView({ rounds, showsCalls }, chosen) {
  return [
    !showsCalls && element('p.muted', {}, 'This transcript is plain text, which cannot show calls.'),
    rounds.map(({ message, steps, answer }, index) => [
      element('h4', {}, `Round ${index + 1}${index ? ', a follow-up' : ''}`),
      element(
        'ol.timeline',
        {},
        message[0].text && speech('message', 'User', passages(message)),
        steps.map((step) =>
          step.remark ? speech('remark', 'Remark', passages(step.remark)) : callEntry(step, chosen),
        ),
        speech('answer', 'Answer', answer ? passages(answer, chosen) : element('b.fail', {}, 'The round broke off.')),
      ),
    ]),
  ]
}
