import fs from 'node:fs'
import path from 'node:path'
import { marked, type Token } from 'marked'

export const ROOT = path.resolve(import.meta.dirname, '../..')

export const read = (file: string) => fs.readFileSync(path.join(ROOT, file), 'utf8')

export const filesIn = (folder: string, ending: string) =>
  fs
    .readdirSync(path.join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name.replaceAll('\\', '/')}`)

export const PAGES = ['README.md', ...filesIn('docs', '.md'), ...filesIn('skills', '.md')]

export function tokensOf(page: string): Token[] {
  const tokens: Token[] = []
  marked.walkTokens(marked.lexer(read(page)), (token) => void tokens.push(token))
  return tokens
}

/** The first cell of each row of a page's tables. */
export const firstCells = (page: string): string[] =>
  tokensOf(page).flatMap((token) => (token.type === 'table' ? token.rows.map(([cell]) => cell.text) : []))
