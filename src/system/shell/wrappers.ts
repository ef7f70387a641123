import { joined, known, programName, type ShellWord } from './words.ts'

/** What a program runs in its turn: a command, a script, a script's file, or the script on its standard input. */
export type Inner = ({ words: ShellWord[] } | { script: ShellWord } | { file: ShellWord } | { readsInput: true }) & {
  /** It may run no times at all. */
  isOptional?: boolean
}

interface Wrapper {
  /** The flags whose value is the next word. */
  valued?: string
  /** How many words, such as a host or a duration, stand before the command. */
  operands?: number
  /** It joins the command's words and gives them to a shell. */
  joins?: true
  /** With such a flag it runs nothing. */
  idle?: RegExp
}

const CONTAINER: Wrapper = {
  valued: '-e -u -w -v -p -f --env --env-file --user --workdir --volume --name --network --entrypoint --platform',
  operands: 1,
}

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    sudo: { valued: '-u -g -h -p -C -D -R -T -U --user --group --host --chdir', idle: /^(?:-[lve]|--list)$/ },
    doas: { valued: '-u -C' },
    env: { valued: '-u -C --unset --chdir' },
    time: { valued: '-f -o --format --output' },
    timeout: { valued: '-s -k --signal --kill-after', operands: 1 },
    nohup: {},
    setsid: {},
    busybox: {},
    builtin: {},
    command: { idle: /^-p?[vV]$/ },
    exec: { valued: '-a' },
    nice: { valued: '-n --adjustment' },
    ionice: { valued: '-c -n' },
    stdbuf: { valued: '-i -o -e' },
    strace: { valued: '-e -o -p -s' },
    nsenter: { valued: '-t --target' },
    chroot: { operands: 1 },
    flock: { valued: '-w -E', operands: 1 },
    npx: { valued: '-p --package' },
    xargs: { valued: '-I -n -P -L -d -a -E -s --max-args --max-procs --delimiter --arg-file' },
    watch: { valued: '-n --interval', joins: true },
    eval: { joins: true },
    ssh: { valued: '-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w', operands: 1, joins: true },
    'uv run': { valued: '--with --python -p --project --directory' },
    'docker exec': CONTAINER,
    'docker run': CONTAINER,
    'podman exec': CONTAINER,
    'docker-compose exec': CONTAINER,
    'docker compose exec': CONTAINER,
  } satisfies Record<string, Wrapper>),
)

export const SHELLS = /^(?:(?:ba|z|da|k|a|fi)?sh|su|runuser|pwsh|powershell)$/

function afterFlags(args: readonly ShellWord[], { valued = '', operands = 0, idle }: Wrapper): ShellWord[] | undefined {
  const flags = valued.split(' ')
  for (let at = 0, left = operands; at < args.length; at++) {
    const text = args[at]?.text ?? ''
    if (text === '--help' || text === '--version' || idle?.test(text)) return undefined
    // In `-iu root`, the last letter takes the value.
    if (text.startsWith('-')) at += Number(flags.includes(/^-[a-z]{2}$/i.test(text) ? `-${text.at(-1)}` : text))
    else if (!/^\w+=/.test(text) && left-- <= 0) return args.slice(at)
  }
  return []
}

function ofShell(program: string, args: readonly ShellWord[]): Inner[] {
  const at = args.findIndex(({ text }) => /^(?:-[a-z]{0,4}c[a-z]{0,2}|--?[cC]ommand)$/.test(text))
  const rest = afterFlags(args.slice(at + 1), { valued: '-o -O -eo -euo -euxo --rcfile', idle: /^-n$/ })
  const script = args.slice(at + 1).find(({ text }) => !text.startsWith('-'))
  if (at >= 0) return script ? [{ script }] : []
  if (!rest) return []
  const [file] = program === 'su' || args.some(({ text }) => text === '-s') ? [] : rest
  return [file ? { file } : { readsInput: true }]
}

/** Marks the words in which a program puts what it has found or read. */
function filled(words: readonly ShellWord[], mark: string): ShellWord[] {
  return words.map((word) =>
    word.text.includes(mark) ? { text: word.text.replaceAll(mark, '$INPUT'), isKnown: false } : word,
  )
}

function ofFind(args: readonly ShellWord[]): Inner[] {
  return args.flatMap(({ text }, at) => {
    if (!/^-(?:exec|ok)(?:dir)?$/.test(text)) return []
    const end = args.findIndex((word, index) => index > at && /^[;+]$/.test(word.text))
    return [{ words: filled(args.slice(at + 1, end < 0 ? undefined : end), '{}'), isOptional: true }]
  })
}

function ofXargs(flags: readonly string[], words: ShellWord[]): Inner {
  const at = flags.findIndex((flag) => /^-[Ii]/.test(flag))
  const mark = flags[at] === '-I' ? flags[at + 1] : flags[at]?.slice(2)
  return {
    words: at < 0 ? [...words, { text: '$INPUT', isKnown: false }] : filled(words, mark || '{}'),
    isOptional: at >= 0 || flags.includes('-r') || flags.includes('--no-run-if-empty'),
  }
}

/** What a command hands on to another program. */
export function innerOf(words: readonly ShellWord[]): Inner[] {
  const [program, args] = [programName(words[0]), words.slice(1)]
  const texts = args.map(({ text }) => text)
  if (SHELLS.test(program)) return ofShell(program, args)
  if (program === 'source' || program === '.') return args.slice(0, 1).map((file) => ({ file }))
  if (program === 'trap') return args.slice(0, 1).map((script) => ({ script, isOptional: true }))
  if (program === 'find') return ofFind(args)
  if (/^(?:kubectl|oc)$/.test(program)) {
    const at = texts.indexOf('--')
    return at > 0 && texts.slice(0, at).some((text) => /^(?:exec|run|debug)$/.test(text))
      ? [{ words: args.slice(at + 1) }]
      : []
  }
  if (program === 'env' && texts[0] === '-S') return [{ script: joined(args.slice(1)) }]
  for (const length of [0, 1, 2]) {
    const wrapper = WRAPPERS.get([program, ...texts.slice(0, length)].join(' '))
    const rest = wrapper && afterFlags(args.slice(length), wrapper)
    if (!wrapper || !rest) continue
    if (!rest.length) return program === 'ssh' || program === 'sudo' ? [{ words: [known('sh')] }] : []
    if (program === 'flock' && texts.at(-rest.length - 1) === '-c') return [{ script: joined(rest) }]
    if (program === 'xargs') return [ofXargs(texts.slice(0, -rest.length), rest)]
    return [wrapper.joins ? { script: joined(rest) } : { words: rest }]
  }
  return []
}
