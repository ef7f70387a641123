import fs from 'node:fs'
import { z } from 'zod'

export const LOOPBACK = ['127.0.0.1', 'localhost']

export function isLoopback(url, base) {
  if (!URL.canParse(url, base)) return false
  const { protocol, hostname } = new URL(url, base)
  return /^https?:$/.test(protocol) && LOOPBACK.includes(hostname)
}

const text = z.string().min(1)
const step = z.union(
  [
    ...['goto', 'click', 'press', 'expectText', 'expectNoText', 'expectVisible'].map((name) =>
      z.strictObject({ [name]: text }),
    ),
    z.strictObject({ fill: text, value: z.string() }),
    z.strictObject({
      screenshot: z.string().regex(/^\w[\w.-]{0,99}$/, 'expected a name of letters, digits and hyphens'),
    }),
  ],
  {
    error: 'expected one of goto, click, fill (with value), press, expectText, expectNoText, expectVisible, screenshot',
  },
)
const plan = z
  .strictObject({
    start: text,
    url: text.refine((url) => isLoopback(url), 'expected http://127.0.0.1:PORT/…'),
    steps: z.array(step).default([]),
    startSeconds: z.number().positive().default(60),
    stepSeconds: z.number().positive().default(5),
  })
  .refine(
    ({ url, steps }) => steps.every(({ goto }) => !goto || isLoopback(goto, url)),
    'every goto must stay on 127.0.0.1',
  )

export function readPlan(file) {
  if (!file) throw new Error('Usage: browse PLAN.json')
  const parsed = plan.safeParse(JSON.parse(fs.readFileSync(file, 'utf8')))
  if (parsed.success) return parsed.data
  throw new Error(`${file} is not a plan.\n${z.prettifyError(parsed.error)}`)
}
