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
  if (process.argv.length > 2) await program().parseAsync()
  else {
    const { showStatus } = await import('./status.ts')
    showStatus(program().helpInformation())
    // Nothing was graded, so a script that lost its arguments must not pass.
    process.exitCode = 2
  }
} catch (error) {
  if (!(error instanceof CommanderError)) tell(`replayer: ${messageOf(error)}`)
  if (process.env.REPLAYER_DEBUG) console.error(error)
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2
}
