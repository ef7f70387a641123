import { webPage } from '../../system/web-page.ts'
import type { Report } from './page-data.ts'

const OPENING = '<!-- Written by replayer report, which may replace this file. -->'

export function isReport(bytes: Buffer | undefined): boolean {
  const start = Buffer.from(`<!doctype html>\n${OPENING}\n`)
  return bytes?.subarray(0, start.length).equals(start) ?? false
}

export function reportPage({ overview, details }: Report): string {
  const data = [
    ['overview', JSON.stringify(overview)] as const,
    ...details.map((json, at) => [`case-${at}`, json] as const),
  ]
  return webPage('report', { title: 'Replayer report', opening: OPENING, data }).html
}
