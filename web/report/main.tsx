import { render, type VNode } from 'preact'
import { useLayoutEffect, useMemo, useState } from 'preact/hooks'
import { isTaken, plural, useHash, useWindowEvent } from '../shared/hooks.ts'
import { describeFault, takeToken } from '../shared/server.ts'
import { addressOf, LIST, resolve, worstOf } from './address.ts'
import { CaseList, filtered } from './case-list.tsx'
import { CaseView } from './case-view.tsx'
import { queueOf } from './decide.tsx'
import { Review } from './review.tsx'
import { type Chosen, Suite } from './suite.ts'

const STEPS: Record<string, number> = { ArrowRight: 1, ArrowLeft: -1, ']': 1, '[': -1 }

function Header({ suite }: { suite: Suite }): VNode {
  const { project, base } = suite.overview
  const [isDark, setDark] = useState(matchMedia('(prefers-color-scheme: dark)').matches)
  const red = suite.cases.filter(({ items }) => items.some(({ green }) => !green)).length
  const all = plural(suite.cases.length, 'case')
  function toggle(): void {
    document.documentElement.style.colorScheme = isDark ? 'light' : 'dark'
    setDark(!isDark)
  }
  return (
    <header class="top">
      <h1>{project}</h1>
      <p>
        <b class={red ? 'bad' : 'good'}>{red ? `${red.toLocaleString('en')} of ${all} red` : `${all}, all green`}</b>
        {base && (
          <span class="muted">
            {' '}
            against {base.ref} ({base.commit})
          </span>
        )}
      </p>
      <button type="button" class="quiet" onClick={toggle}>
        {isDark ? 'Light' : 'Dark'}
      </button>
    </header>
  )
}

function Page({ suite, first }: { suite: Suite; first: Chosen }): VNode {
  const hash = useHash()
  const [kinds, setKinds] = useState<string[]>([])
  const [typed, setQuery] = useState('')
  const [version, setVersion] = useState(0)
  const query = typed.trim()
  const shown = useMemo(() => filtered(suite, kinds, query), [kinds, query, version])
  const owner = suite.cases.find(({ id }) => id === first.owner.id) ?? first.owner
  const address = resolve(hash, suite.cases, {
    owner,
    item: owner.items.find(({ key }) => key === first.item.key) ?? worstOf(owner),
  })
  // A narrow screen has room for one half. It opens on a regression, if there is one.
  const showsCase = address.isNamed || (`#${hash}` !== LIST && Boolean(first.item.fall))

  useLayoutEffect(() => {
    document.title = `${address.isNamed ? address.owner.id : suite.overview.project}: replayer ${suite.isReview ? 'review' : 'report'}`
  }, [hash])

  useWindowEvent('keydown', (event) => {
    const { key, target } = event
    if (key === 'Escape' && target instanceof HTMLInputElement && !target.closest('dialog')) target.blur()
    const [top] = shown
    if (key === 'Enter' && target instanceof HTMLElement && target.id === 'search' && top) {
      target.blur()
      location.hash = addressOf({ owner: top, item: worstOf(top) })
    }
    if (
      isTaken(event) ||
      event.shiftKey ||
      (target instanceof Element && target.closest('pre, .wide') && key.startsWith('Arrow'))
    )
      return
    const step = STEPS[key] ?? 0
    const at = shown.findIndex(({ id }) => id === address.owner.id)
    const [nextCase, { items }] = [shown[at + step], address.owner]
    const nextItem = items[items.findIndex((item) => item.key === address.item.key) + step]
    if (key === '/') document.getElementById('search')?.focus()
    else if (key.startsWith('Arrow') && step && nextItem)
      location.hash = addressOf({ ...address, item: nextItem }, address.trial)
    else if (step && nextCase) location.hash = addressOf({ owner: nextCase, item: worstOf(nextCase) })
    else return
    event.preventDefault()
  })

  return (
    <div class={showsCase ? 'page on-case' : 'page'}>
      <Header suite={suite} />
      <CaseList
        suite={suite}
        shown={shown}
        current={address}
        kinds={kinds}
        query={typed}
        onKinds={setKinds}
        onQuery={setQuery}
      />
      {suite.isReview ? (
        <Review suite={suite} address={address} query={query} onChange={() => setVersion((old) => old + 1)} />
      ) : (
        <CaseView key={address.owner.id} suite={suite} address={address} query={query} />
      )}
    </div>
  )
}

async function start(root: Element): Promise<void> {
  if (!document.getElementById('overview')) takeToken()
  render(<p class="centred muted">Reading the cases…</p>, root)
  try {
    const suite = await Suite.open()
    const open = queueOf(suite.cases).find(({ question }) => !question.decision)
    if (open && !location.hash) history.replaceState(null, '', addressOf(open, open.question.trials[0]))
    const [owner] = suite.cases
    render(
      owner ? <Page suite={suite} first={{ owner, item: worstOf(owner) }} /> : <p class="centred">There is no case.</p>,
      root,
    )
  } catch (error) {
    render(
      <p class="centred notice bad" role="alert">
        {describeFault(error, 'review')}
      </p>,
      root,
    )
  }
}

void start(document.getElementById('page') ?? document.body)
