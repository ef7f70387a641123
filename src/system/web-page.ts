import { createHash } from 'node:crypto'
import { requireText } from './files/read.ts'
import { packageFile } from './files/walk.ts'

interface PageOptions {
  title: string
  /** A comment to stand first. */
  opening?: string
  /** JSON, by the ID of the element that holds it. */
  data?: readonly (readonly [id: string, json: string])[]
  /** Whether it may call the server that it came from. */
  isServed?: boolean
}

function allowed(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`
}

/** A page of web/ as one file. Its policy lets only its own style and script run, and lets nothing load. */
export function webPage(
  name: 'report' | 'chat',
  { title, opening, data = [], isServed }: PageOptions,
): { html: string; policy: string } {
  const [style = '', script = ''] = ['css', 'js'].map((kind) => requireText(packageFile('dist/web', `${name}.${kind}`)))
  const policy = [
    "default-src 'none'",
    `style-src ${allowed(style)}`,
    `script-src ${allowed(script)}`,
    ...(isServed ? ["connect-src 'self'", "img-src 'self'"] : []),
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ')
  const html = [
    '<!doctype html>',
    ...(opening ? [opening] : []),
    '<html lang="en">',
    '<meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="${policy}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    `<title>${title}</title>`,
    `<style>${style}</style>`,
    '<div id="page"></div>',
    '<noscript>This page needs JavaScript.</noscript>',
    // With no `<` in it, JSON can neither close its element nor open a comment.
    ...data.map(
      ([id, json]) => `<script type="application/json" id="${id}">${json.replaceAll('<', '\\u003c')}</script>`,
    ),
    `<script type="module">${script}</script>`,
    '</html>\n',
  ].join('\n')
  return { html, policy }
}
