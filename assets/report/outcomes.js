import { element } from './elements.js'

/** Each outcome has a sign of its own, so that none is told by colour alone. */
export const SIGNS = { pass: '✓', assisted: 'A', known: 'K', fail: '✕', undecided: '?', stale: 'S', error: '!' }

/** A red outcome is filled, and a green one is not. */
export function sign(outcome, green = ['pass', 'assisted', 'known'].includes(outcome)) {
  return element(`span.sign.${outcome}${green ? '' : '.red'}`, { 'aria-hidden': true }, SIGNS[outcome])
}

export const shareOf = ([met, of]) => met / of

/** How far an item's rate moved from the base's, from -1 to 1. */
export const changeOf = ({ rate, base }) => (rate && base ? shareOf(rate) - shareOf(base) : 0)

export const tally = ([met, of]) => `${met}/${of}`

export const percent = (share) => Math.round(100 * share)

export const describeRate = (rate) => `${tally(rate)} (${percent(rate[2])}–${percent(rate[3])}%)`
