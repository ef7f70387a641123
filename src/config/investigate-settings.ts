import { z } from 'zod'
import { argumentList, list, seconds, section, text } from './schema-parts.ts'

const area = section({
  description: z.string().default(''),
  paths: list.default([]),
  /** The skill that reproduces a bug in it. */
  skill: text.default('repro-api'),
  browser: z.boolean().default(false),
})

const DEFAULT_AREAS = {
  api: {
    description: 'REST handlers, the CLI, the MCP server, and all else that needs no browser',
    paths: ['packages/core/src/api/', 'packages/core/src/cli/'],
  },
  admin: {
    description: 'The admin application in the browser',
    paths: ['packages/admin/'],
    skill: 'repro-admin',
    browser: true,
  },
  public: {
    description: 'The pages that anonymous readers see: routing and rendered output',
    skill: 'repro-public',
    browser: true,
  },
  migration: {
    description: 'Database migrations, schemas and tables, wherever the fault shows',
    paths: ['packages/core/src/database/migrations/'],
  },
  build: { description: 'Bundling, generated types, package exports and workspace wiring, wherever the fault shows' },
  other: { description: 'Anything else' },
}

export const investigateSettings = section({
  repository: text.default('.'),
  setup: argumentList.optional(),
  build: argumentList.optional(),
  test: argumentList.optional(),
  commandTimeout: seconds.default(300),
  /** More folders that commands may read, such as a toolchain. */
  expose: list.default([]),
  fixModel: text.optional(),
  requireReproduction: z.boolean().default(false),
  /** Lets a report on a private checkout be posted on a public issue. */
  discloseCheckout: z.boolean().default(false),
  areas: z
    .record(z.string(), area.prefault({}))
    .refine((areas) => Object.keys(areas).length > 0, 'expected at least one area')
    .prefault(DEFAULT_AREAS),
})

export type InvestigateSettings = z.infer<typeof investigateSettings>
