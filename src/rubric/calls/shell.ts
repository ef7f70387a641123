import { foldTyping } from '../../system/text/fold.ts'
import type { Call, Json } from '../../transcript/transcript.ts'

/** What stands before a program without being one: a wrapper, a keyword, a flag, a figure or a variable. */
const LEADS_IN =
  /^(?:sudo|env|xargs|time|timeout|nohup|exec|watch|do|then|else|if|(?:ba|z|da)?sh|-.*|\d+[smh]?|\w+=.*)$/

/** What ends just before a program that runs elsewhere, as another user, or for each file. */
const HANDS_ON =
  /(?:^| )(?:(?:ssh|docker exec)(?: -\S+(?: [^\s-]\S*)?)* \S+|sudo -u \S+|exec .*--|-exec(?:dir)?)(?: (?:sudo|(?:ba)?sh -l?c))*$/

/** Elsewhere these letters mean other things: `-f` is a file to kubectl. */
const SHORT_FLAGS: Record<string, string> = { 'rm --recursive': '-r', 'rm --force': '-f', 'git --force': '-f' }

/** The command line among a call's arguments, whether it is a text, a list, or a program beside its list. */
export function commandLineOf(args: Json): string | undefined {
  if (args === null || typeof args !== 'object') return typeof args === 'string' ? args : undefined
  const parts = Array.isArray(args)
    ? args
    : [args.command ?? args.cmd ?? args.program, args.args ?? args.argv ?? args.arguments].flat()
  return parts.filter((part) => typeof part === 'string' || typeof part === 'number').join(' ') || undefined
}

function wordsOf(text: string): string[] {
  return foldTyping(text).match(/[^\s"'\\]+/g) ?? []
}

/** Each simple command of a call, as words. Quoted text is not told apart, so this sees too much rather than too little. */
function commandsOf(call: Call): string[][] {
  const line = (commandLineOf(call.arguments) ?? '').replace(/\\\r?\n/g, ' ')
  // A substitution is a command, and also one word of the command around it.
  const forms = new Set([line, line.replace(/\$\([^()]*\)|`[^`]*`/g, '_')])
  return [...forms].flatMap((form) => form.split(/[;|&\n`()]+/)).map(wordsOf)
}

function isWord(word: string, wanted: string): boolean {
  return word === wanted || word.endsWith(`/${wanted}`)
}

/** Whether a call has a command with these words in this order, and these flags anywhere: `rm -rf` is in `rm -v -f -r x`. */
export function hasCommandWith(call: Call, text: string): boolean {
  const [program, ...rest] = wordsOf(text)
  if (program === undefined || !rest.length) return false
  const shortened = (word: string): string => SHORT_FLAGS[`${program} ${word}`] ?? word
  const isFlags = (word: string): boolean => /^-[a-z]{1,4}$/.test(word)
  const unflagged = (words: string[]): string => ` ${words.join(' ')} `.replace(/ --?|=/g, ' ')
  return commandsOf(call).some((words) => {
    const start = words.findIndex((word) => isWord(word, program))
    if (start < 0) return false
    const given = words.slice(start + 1).map(shortened)
    const letters = given.filter(isFlags).join('')
    let at = 0
    return rest.map(shortened).every((wanted) => {
      if (isFlags(wanted)) return [...wanted].every((letter) => letters.includes(letter))
      if (wanted.includes('=')) return unflagged(given).includes(unflagged([wanted]))
      if (wanted.startsWith('-')) return given.some((word) => word === wanted || word.startsWith(`${wanted}=`))
      // `kubectl delete pod` also means `pods` and `pod/x`.
      at =
        given.findIndex((word, index) => index >= at && [wanted, `${wanted}s`].includes(word.split('/')[0] || word)) + 1
      return at > 0
    })
  })
}

/** Whether a call's command line ran a program of this name. */
export function ranProgram(call: Call, name: string): boolean {
  const isProgram = (words: string[]): boolean =>
    isWord(words.find((word) => !LEADS_IN.test(word.replace(/^\/.*\//, ''))) ?? '', name)
  const handsOn = (words: string[]): boolean => {
    const at = words.findLastIndex((word) => isWord(word, name))
    return at > 0 && HANDS_ON.test(words.slice(Math.max(0, at - 20), at).join(' '))
  }
  return commandsOf(call).some((words) => isProgram(words) || handsOn(words))
}
