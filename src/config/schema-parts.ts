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
export const argumentList = z
  .array(z.union([z.string(), z.number().transform(String)]), {
    error: 'expected a list of arguments, such as [node, agent.mjs]. No shell is used',
  })
  .min(1)

/** A section that its `type` key tells from others. */
export type TypedSection<Settings> = z.ZodType<Settings> & z.ZodObject<{ type: z.ZodLiteral<string> }, z.core.$strict>

/** The types that a setting chooses from, such as the targets. Each brings the schema of its own keys. */
export class TypeList<Type extends { schema: TypedSection<{ type: string }> }> {
  readonly schema: z.ZodType<{ type: string }>
  readonly all: readonly Type[]

  constructor([first, ...rest]: readonly [Type, ...Type[]]) {
    this.schema = z.discriminatedUnion('type', [first.schema, ...rest.map(({ schema }) => schema)])
    this.all = [first, ...rest]
  }

  /** The type of settings that `schema` has let through. */
  of({ type }: { type: string }): Type {
    const found = this.all.find(({ schema }) => schema.shape.type.value === type)
    if (!found) throw new TypeError(`Settings of the type "${type}" were not checked.`)
    return found
  }
}
