import { useLayoutEffect, useRef, useState } from 'preact/hooks'

/** Listens on the window for as long as the component is there, always with its latest handler. */
export function useWindowEvent<Type extends keyof WindowEventMap>(
  type: Type,
  handle: (event: WindowEventMap[Type]) => void,
): void {
  const latest = useRef(handle)
  latest.current = handle
  useLayoutEffect(() => {
    const listener = (event: WindowEventMap[Type]): void => latest.current(event)
    addEventListener(type, listener)
    return () => removeEventListener(type, listener)
  }, [type])
}

/** The address after `#`. */
export function useHash(): string {
  const [, setHash] = useState(location.hash)
  useWindowEvent('hashchange', () => setHash(location.hash))
  return location.hash.slice(1)
}

/** Whether a key was meant for a field, a dialog or the browser, and so is no shortcut. */
export function isTaken({ target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  return (
    ctrlKey || metaKey || altKey || (target instanceof Element && target.closest('input, textarea, dialog') !== null)
  )
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`
}
