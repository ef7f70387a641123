// Runs before each test file. Neither a test nor what it starts finds this machine's keys, logins or agent clients.
import fs from 'node:fs'
import path from 'node:path'
import { inject } from 'vitest'
import { replaceEnv } from './in-process.ts'

const KEPT = /^(VITEST.*|REAL_.*|FUZZ_.*|REQUIRE_ALL_TESTS|CHROMIUM_PATH|CI|NODE_ENV|TMPDIR|LANG)$/
const { scratch, PATH } = inject('machine')

replaceEnv({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => KEPT.test(name))),
  HOME: fs.mkdtempSync(path.join(scratch, 'home-')),
  PATH,
})
