import { z } from 'zod'
import { unknownKeyMessage } from '../system/files/schema-fault.ts'

/** An object whose unknown keys are errors that name the nearest known one. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, { error: unknownKeyMessage(Object.keys(shape)) })
}

export const text = z.string().min(1)
export const list = z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(text))
export const url = z.url({ protocol: /^https?$/, error: 'expected an http:// or https:// address' })
export const seconds = z.number().positive().max(86_400)
export const repo = text.regex(/^[\w.-]+\/[\w.-]+$/, 'expected owner/name')
export const command = z
  .array(z.union([z.string(), z.number().transform(String)]), {
    error: 'expected a list of arguments, such as [node, agent.mjs]. No shell is used',
  })
  .min(1)
