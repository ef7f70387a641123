import { createHash } from 'node:crypto'
import { requireText } from '../../system/files/read.ts'
import { packageFile } from '../../system/files/walk.ts'
import type { Report } from './report.ts'

const OPENING = '<!doctype html>\n<!-- Written by replayer report, which may replace this file. -->\n'

/** Each comes after those that it imports. They share one scope in the page, so no two may declare the same name. */
const MODULES = ['elements', 'outcomes', 'pager', 'filters', 'grid', 'plot', 'timeline', 'detail', 'main']

export function isReport(bytes: Buffer | undefined): boolean {
  return bytes?.subarray(0, OPENING.length).equals(Buffer.from(OPENING)) ?? false
}

function asset(name: string): string {
  return requireText(packageFile('assets', name))
}

function allowed(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`
}

/** With no `<` in it, JSON can neither close its element nor open a comment. */
function dataBlock(id: string, json: string): string {
  return `<script type="application/json" id="${id}">${json.replaceAll('<', '\\u003c')}</script>`
}

/** The whole page. Its policy lets only its own style and script run, and lets nothing load. */
export function reportPage({ overview, details }: Report): string {
  const style = asset('theme.css') + asset('report/report.css')
  const script = MODULES.map((name) => asset(`report/${name}.js`).replace(/^import [^']+'[^']+'\n/gm, '')).join('\n')
  const policy = [
    "default-src 'none'",
    `style-src ${allowed(style)}`,
    `script-src ${allowed(script)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ]
  return [
    `${OPENING}<html lang="en">`,
    '<meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
    '<title>Replayer report</title>',
    `<style>${style}</style>`,
    asset('report/body.html'),
    dataBlock('overview', JSON.stringify(overview)),
    ...details.map((json, index) => dataBlock(`case-${index}`, json)),
    `<script type="module">${script}</script>`,
    '</html>\n',
  ].join('\n')
}
