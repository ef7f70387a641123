// The run's side of a program's stand-in.
import path from 'node:path'
import { NOT_HELD } from '../../recording/snapshot-use.ts'
import { findProgram } from '../../system/process/programs.ts'
import { forShell } from '../../system/text/escape.ts'
import { oneLine } from '../../system/text/shorten.ts'
import type { Fields } from '../../transcript/reading/rows.ts'
import { addCommand } from '../visit.ts'
import { bookFile, bytesOf, type Entry, heldBytes } from './book.ts'
import { describeHeld } from './frozen-calls.ts'
import type { Order, Output, Report } from './protocol.ts'
import type { Desk } from './stand-ins.ts'

/** These run for real where all that they are asked for is the frozen Prometheus. */
export const HTTP_CLIENTS = ['curl', 'wget', 'promtool']
const TAKES_VALUE: Record<string, RegExp> = {
  curl: /^-[a-zA-Z]*[dHXmowuA]$|^--(?:data[\w-]*|url-query|header|request|max-time|connect-timeout|retry|output|write-out|user|oauth2-bearer)$/,
  wget: /^-[a-zA-Z]*[OTt]$|^--(?:post-data|header|timeout|tries|output-document)$/,
}
/** A miss must not read as an empty result, as 1 does for grep. */
const MISS_CODE = 125

export interface Line {
  send(order: Order): void
  receive(): Promise<Report>
}

const complaint = (text: string, exitCode: number): Order => ({
  do: 'print',
  output: { exitCode, stdout: '', stderr: Buffer.from(`${text}\n`).toString('base64') },
})

function lineOf({ command, input }: Fields): string {
  const line = [command ?? []].flat().map(String).map(forShell).join(' ')
  return input ? `printf %s ${forShell(bytesOf(input).toString())} | ${line}` : line
}

function answerOf({ exitCode, stdout, stderr, errorsFirst }: Output): Fields {
  const streams = Object.entries({ stdout, stderr }).flatMap(([key, bytes]) =>
    bytes ? [[key, heldBytes(Buffer.from(bytes, 'base64'))]] : [],
  )
  return { exitCode, ...(errorsFirst && stdout && { errorsFirst }), ...Object.fromEntries(streams) }
}

function outputOf({ exitCode, stdout, stderr, errorsFirst }: Fields): Output {
  const [out = '', errors = ''] = [stdout, stderr].map((held) => bytesOf(held).toString('base64'))
  return { exitCode: Number(exitCode), stdout: out, stderr: errors, errorsFirst: Boolean(errorsFirst) }
}

/** The arguments with the frozen Prometheus in place of the real one, if they name no other address. */
function towardsSamples(name: string, args: readonly string[], { samples }: Desk): string[] | undefined {
  if (!samples) return undefined
  const isAt = (word: string, url: string): boolean =>
    word.startsWith(url) && /^(?:$|[/?])/.test(word.slice(url.length))
  const led = args.map((word) => (isAt(word, samples.real) ? samples.frozen + word.slice(samples.real.length) : word))
  // To curl and wget, a word that is no flag or flag's value is an address, with a scheme or without.
  const isBare = (word: string, at: number): boolean =>
    !word.startsWith('-') && TAKES_VALUE[name]?.test(led[at - 1] ?? '') === false
  const addresses = led.filter((word, at) => /^(?:--url=|\w+:\/\/)/.test(word) || isBare(word, at))
  return addresses.length && addresses.every((word) => isAt(word, samples.frozen)) ? led : undefined
}

export async function serveCommand(
  name: string,
  args: readonly string[],
  cwd: string,
  line: Line,
  desk: Desk,
): Promise<void> {
  const { calls, capture, context, visit } = desk
  const real = findProgram(name, context.project.env)
  const led = real && HTTP_CLIENTS.includes(name) && towardsSamples(name, args, desk)
  if (led) return line.send({ do: 'run', file: path.resolve(real), args: led })

  const file = bookFile('commands', name)
  // Each trial's copy of the project has another path.
  const asked: Fields = {
    command: [
      name,
      ...args.map((word) => (cwd.length > 1 && word.startsWith(`${cwd}/`) ? word.slice(cwd.length + 1) : word)),
    ],
  }
  const inputOf = (base64: string): Fields => {
    const bytes = Buffer.from(base64, 'base64')
    return { input: desk.messages.has(bytes.toString()) ? '' : heldBytes(bytes) }
  }
  let entry: Entry | undefined
  if (!capture || capture.keepsHeld) {
    entry = calls.find(file, asked)
    const others = entry ? [] : calls.withAnyInput(file, asked).filter((one) => 'input' in one.asked)
    if (others.length) {
      line.send({ do: 'read', isExpected: others.every((one) => one.asked.input) })
      Object.assign(asked, inputOf((await line.receive()).input ?? ''))
      entry = calls.find(file, asked)
    }
  }
  if (entry) {
    visit.answered()
    return line.send({ do: 'print', output: outputOf(desk.turns.next(entry)) })
  }
  if (!capture) {
    const call = lineOf(asked)
    const words = asked.input ? ['sh', '-c', call] : [asked.command ?? []].flat().map(String)
    visit.missed({ call, add: addCommand('thaw', context.testCase, '--capture', '--', ...words) })
    const held = calls.book(file).calls.map((one) => oneLine(lineOf(one.asked), 300))
    return line.send(
      complaint(`${name}: this call is ${NOT_HELD}, so it was not made. ${describeHeld(name, call, held)}`, MISS_CODE),
    )
  }
  if (!real)
    return line.send(
      complaint(
        visit.failed(
          `${name} cannot be captured, as it is not on PATH. Install it, or take it out of "tools.commands".`,
        ),
        127,
      ),
    )
  line.send({ do: 'capture', file: path.resolve(real) })
  const { input, output } = await line.receive()
  if (!output)
    return void capture.warnings.add(`A call of ${name} was stopped, or printed over 32 MB, and was not kept.`)
  visit.answered()
  capture.add(file, visit, { ...asked, ...(input !== undefined && inputOf(input)) }, answerOf(output))
}
