import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { filesIn, PAGES, ROOT, read, tokensOf } from './pages.ts'

const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-')

const linksIn = (page: string): string[] =>
  tokensOf(page)
    .flatMap((token) => (token.type === 'link' || token.type === 'image' ? [token.href] : []))
    .filter((href) => !/^[a-z]+:/.test(href))

function resolves(page: string, href: string): boolean {
  const [file, anchor] = href.split('#')
  const target = file ? path.join(path.dirname(page), file) : page
  if (!fs.existsSync(path.join(ROOT, target))) return false
  return !anchor || tokensOf(target).some((token) => token.type === 'heading' && anchorOf(token.text) === anchor)
}

test.each(PAGES)('the links and anchors in %s resolve', (page) => {
  expect(linksIn(page).filter((href) => !resolves(page, href))).toEqual([])
})

test('the README links to every page', () => {
  expect(linksIn('README.md')).toEqual(expect.arrayContaining(filesIn('docs', '.md')))
})

test('the npm scripts that the manual names exist', () => {
  const manual = ['README.md', ...filesIn('docs', '.md')].map(read).join('\n')
  const named = new Set(manual.match(/(?<=npm run )[\w:-]+/g))
  expect(Object.keys(JSON.parse(read('package.json')).scripts)).toEqual(expect.arrayContaining([...named]))
})
