import type { CaseOverview, ItemOverview } from '../../src/report/html/page-data.ts'
import { type Chosen, severity } from './suite.ts'

/** The list, which a narrow screen shows by itself. */
export const LIST = '#/'
const TITLE_KEY = 6

export interface Address extends Chosen {
  /** From 0. Absent where the page chooses. */
  trial?: number
  /** Whether the address asked for this case. */
  isNamed: boolean
  notice?: string
}

export function addressOf({ owner, item }: Chosen, trial?: number): string {
  return `#${encodeURIComponent(owner.id)}/${item.key}${trial === undefined ? '' : `/${trial + 1}`}`
}

export function worstOf(owner: CaseOverview): ItemOverview {
  return owner.items.reduce((worst, item) => (severity(item) > severity(worst) ? item : worst))
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}

/** An item is known by its title, or else by its checks. Version 0.1.0 named it by its line. */
function find({ items }: CaseOverview, key?: string, line?: string): { item?: ItemOverview; notice?: string } {
  if (line) {
    const item = items.find((one) => one.line === Number(line))
    return {
      item,
      notice:
        item && `This link names line ${line} of the rubric. If that has been edited since, it meant another item.`,
    }
  }
  const titled = items.find((one) => one.key.slice(0, TITLE_KEY) === key?.slice(0, TITLE_KEY))
  if (titled) return { item: titled }
  const [item, other] = items.filter(
    (one) => one.key.length > TITLE_KEY && one.key.slice(TITLE_KEY) === key?.slice(TITLE_KEY),
  )
  return item && !other ? { item, notice: 'This item was reworded after the link was made.' } : {}
}

/** What an address names. Where that is gone, it says so, and gives the nearest thing that is there. */
export function resolve(hash: string, cases: readonly CaseOverview[], first: Chosen): Address {
  const [, name, line, key, trial] = /^([^/:]+)(?::(\d+)|\/(\w+)(?:\/(\d+))?)?/.exec(hash) ?? []
  if (!name) return { ...first, isNamed: false }
  const owner = cases.find(({ id }) => id === decoded(name))
  if (!owner) return { ...first, isNamed: true, notice: `The link's case, ${decoded(name)}, is not in this report.` }
  const { item, notice } = find(owner, key, line)
  if (item) return { owner, item, isNamed: true, notice, trial: trial ? Number(trial) - 1 : undefined }
  const gone = line || key ? `The link's item is no longer in the rubric of ${owner.id}. Another is shown.` : undefined
  return { owner, item: worstOf(owner), isNamed: true, notice: gone }
}
