import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { editFile } from '../../src/system/files/edit.ts'
import { temporaryFolder } from '../support/project.ts'

test.for(['utf8', 'utf16le'])(
  'an edit keeps the BOM and encoding of a %s file, and writes through a link',
  async (encoding) => {
    const root = temporaryFolder()
    const [file, link] = [path.join(root, 'real'), path.join(root, 'link')]
    fs.writeFileSync(file, '\ufeff甲', encoding)
    fs.symlinkSync(file, link)
    await editFile(root, link, (text) => `${text}乙`)
    expect(fs.readFileSync(file, encoding)).toBe('\ufeff甲乙')
  },
)

test('edits at the same time lose nothing', async () => {
  const root = temporaryFolder()
  const file = path.join(root, 'list')
  await Promise.all([...'abcdefgh'].map((letter) => editFile(root, file, (text = '') => text + letter)))
  expect([...fs.readFileSync(file, 'utf8')].sort().join('')).toBe('abcdefgh')
})
