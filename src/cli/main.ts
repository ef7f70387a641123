#!/usr/bin/env node
import { CommanderError } from 'commander'
import { messageOf, systemCode } from '../system/errors.ts'
import { tell } from './output.ts'
import { program } from './program.ts'

// A reader such as `head` may leave early.
process.stdout.on('error', (error) => {
  if (systemCode(error) !== 'EPIPE') throw error
})

try {
  await program().parseAsync()
} catch (error) {
  if (!(error instanceof CommanderError)) tell(`replayer: ${messageOf(error)}`)
  if (process.env.REPLAYER_DEBUG) console.error(error)
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2
}
