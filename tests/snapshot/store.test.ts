import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { readSnapshotFiles } from '../../src/recording/snapshot-pin.ts'
import { changeSnapshot, MEGABYTE } from '../../src/snapshot/store.ts'
import { temporaryFolder } from '../support/project.ts'

test.each([
  [91, /90 MB for one file.*Use --less/],
  [301, /limit of 300 MB.*Use --less/],
])('a change of %i MB is refused with the way to narrow it, and the old snapshot stays', async (megabytes, message) => {
  const testCase = { id: 'A', fixtures: path.join(temporaryFolder(), 'fixtures/A') }
  const change = (files) =>
    changeSnapshot(testCase, (draft) => {
      for (const [name, content] of Object.entries(files)) draft.write(`calls/${name}`, content, 'Use --less.')
      return []
    })
  const { pin } = await change({ first: 'old' })
  await expect(change({ first: 'new', large: Buffer.alloc(megabytes * MEGABYTE) })).rejects.toThrow(message)
  expect(readSnapshotFiles(testCase)).toMatchObject({ pin, damaged: undefined })
  expect(fs.readdirSync(testCase.fixtures)).toEqual(['snapshot'])
})
