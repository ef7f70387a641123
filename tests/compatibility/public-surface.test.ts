import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { z } from 'zod'
import { program } from '../../src/cli/program.ts'
import { settingsSchemaOf } from '../../src/config/settings.ts'
import * as exported from '../../src/index.ts'
import { TYPES } from '../../src/run/open-project.ts'
import { resolveRoute } from '../../src/target/investibook/routes.ts'
import { autopilotServer } from '../support/autopilot-server.ts'
import { REPO } from '../support/project.ts'

const read = (name) => fs.readFileSync(path.join(REPO, name), 'utf8')
const LIST = 'tests/compatibility/public-surface.txt'

function commandLine() {
  return program().commands.flatMap((command) => [
    `command ${command.name()}`,
    ...command.registeredArguments.map(
      ({ required }, index) => `argument ${command.name()} ${index + 1}${required ? '' : ' optional'}`,
    ),
    ...command.options.flatMap(({ long, required, argChoices = [] }) => [
      `flag ${command.name()} ${long}${required ? ' VALUE' : ''}`,
      ...argChoices.map((choice) => `flag ${command.name()} ${long} ${choice}`),
    ]),
  ])
}

/** Every key and every fixed value in a JSON schema. A section with a `type` is named after it. */
function keysOf(schema, at) {
  const { type, ...properties } = schema.properties ?? {}
  const here = type ? `${at}(${type.const})` : at
  return [
    ...(here ? [here] : []),
    ...(schema.enum ?? []).map((value) => `${here} = ${value}`),
    ...Object.entries(properties).flatMap(([key, child]) => keysOf(child, here ? `${here}.${key}` : key)),
    ...[schema.oneOf, schema.anyOf, schema.items].flat().flatMap((child) => (child ? keysOf(child, here) : [])),
    ...(schema.additionalProperties ? keysOf(schema.additionalProperties, `${here}.*`) : []),
  ]
}

/** Asks a real server, which names a route's methods when it refuses another. */
async function servedRoutes(paths) {
  const { api } = await autopilotServer(() => 'Unused.')
  const routes = []
  for (const route of new Set(paths)) {
    const { headers } = await api('PATCH', route.replace('/api/workspace', ''))
    routes.push(...(headers.get('allow')?.split(', ') ?? []).map((method) => `route ${method} ${route}`))
  }
  return routes
}

test('no public export, command, flag, setting or route is removed', async ({ annotate }) => {
  const listed = read(LIST).split('\n').filter(Boolean)
  const settings = keysOf(z.toJSONSchema(settingsSchemaOf(TYPES), { unrepresentable: 'any' }), '')
  const defaults = settings
    .flatMap((key) => /routes\.(\w+)$/.exec(key)?.[1] ?? [])
    .map((key) => resolveRoute({}, key, 'ID'))
  const listedPaths = listed.flatMap((line) => /^route \w+ (.*)/.exec(line)?.[1] ?? [])
  const { exports, bin } = JSON.parse(read('package.json'))
  const types = [...read('src/index.ts').matchAll(/export type \{([^}]*)\}/g)].flatMap(([, names]) => names.split(','))
  const present = new Set([
    ...Object.keys(exports).map((name) => `entry ${name}`),
    ...Object.keys(bin).map((name) => `bin ${name}`),
    ...Object.keys(exported).map((name) => `export ${name}`),
    ...types.map((name) => `type ${name.trim()}`),
    ...commandLine(),
    ...settings.map((key) => `setting ${key}`),
    ...Object.keys(parse(read('action.yml')).inputs).map((name) => `action-input ${name}`),
    ...defaults.map(({ key, method, path }) => `default-route ${key} ${method} ${path}`),
    ...(await servedRoutes([...listedPaths, ...defaults.map(({ path }) => path)])),
  ])
  expect(
    listed.filter((line) => !present.has(line)),
    'Users rely on these. Keep them working',
  ).toEqual([])
  const added = [...present].filter((line) => !listed.includes(line))
  if (added.length) await annotate(`Add these lines to ${LIST}:\n${added.join('\n')}`, 'warning')
})
