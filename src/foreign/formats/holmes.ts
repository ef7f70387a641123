// A folder with test_case.yaml, as under tests/llm/fixtures of HolmesGPT.

import path from 'node:path'
import { z } from 'zod'
import { namesIn } from '../../system/files/walk.ts'
import {
  type Assertion,
  asText,
  type CaseFormat,
  type ForeignCase,
  type Loss,
  lostKeys,
  minor,
  needed,
  someOf,
} from '../foreign-case.ts'
import { readJson, readOwn, readYaml } from '../source-files.ts'

const TEST_CASE = z.looseObject({
  user_prompt: z.union([z.string(), z.array(z.string())]).optional(),
  expected_output: z.unknown().optional(),
  expected_sections: z.record(z.string(), z.unknown()).optional(),
  include_files: z.array(z.string()).default([]),
  description: z.string().optional(),
  skip_reason: z.string().optional(),
})

const REQUEST = z.looseObject({ ask: z.string().nullish(), title: z.string().nullish() })

/** An alert or a health check has a request in place of `user_prompt`. */
const REQUESTS = ['investigate_request.json', 'workload_health_request.json']
const WITH_REQUEST = ['issue_data.json', 'resource_instructions.json']

const HARMLESS = [
  'tags',
  'evaluation',
  'after_test',
  'setup_timeout',
  'mock_policy',
  'mock_overrides',
  'generate_mocks',
  'allow_toolset_failures',
  'test_type',
]

const SET_UP = {
  before_test: 'the set-up script',
  port_forwards: 'port forwards',
  test_env_vars: 'environment variables',
  mocked_date: 'the mocked date',
  cluster_name: "the cluster's name",
  conversation_history: 'the earlier conversation',
  runbooks: 'the runbook catalog',
  toolsets: 'toolsets',
  include_tool_calls: 'showing tool output to the judge',
  skip: 'that HolmesGPT skips this case',
}

function assertionOf(element: unknown): Assertion {
  return typeof element === 'string' ? { text: element } : { text: asText(element), todo: 'this is not a sentence' }
}

function lostFiles(names: string[]): Loss[] {
  const kinds: [RegExp, (list: string) => Loss][] = [
    [/^conversation_history/, (list) => needed(`the earlier conversation (${list})`)],
    [/^toolsets\.yaml$/, (list) => needed(`toolsets (${list})`)],
    [/\.(?:txt|json)$/, (list) => needed(`mocked tool output and data (${list})`)],
    // Manifests and their programs plant the fault, so they would give it away.
    [/^/, (list) => minor(`other files (${list})`)],
  ]
  return kinds.flatMap((kind) => {
    const own = names.filter((name) => kinds.find(([pattern]) => pattern.test(name)) === kind)
    return own.length ? kind[1](someOf(own)) : []
  })
}

function questionIn(file: string): string {
  const { ask, title } = readJson(file, REQUEST)
  return ask || (title ? `Investigate this alert: ${title}` : '')
}

function read(file: string): ForeignCase[] {
  const [home, own] = [path.dirname(file), path.basename(file)]
  const { user_prompt, expected_output, expected_sections, include_files, description, skip_reason, ...rest } =
    readYaml(file, readOwn(home, own), TEST_CASE)
  const names = namesIn(home).filter((name) => !name.startsWith('.') && name !== own)
  const request = user_prompt === undefined ? REQUESTS.find((name) => names.includes(name)) : undefined
  const prompts = request ? [questionIn(path.join(home, request))] : [user_prompt ?? []].flat()
  const inputs = [...include_files, ...(request ? [request, ...WITH_REQUEST.filter((one) => names.includes(one))] : [])]
  const sections = Object.entries(expected_sections ?? {}).map(([section, wanted]) => ({
    text: `${section}: ${asText(wanted)}`,
    todo: "expected_sections grades a section of HolmesGPT's own report",
  }))
  const isSet = ([key, value]: [string, unknown]): boolean => value !== false || !Object.hasOwn(SET_UP, key)
  const losses = [
    ...lostFiles(names.filter((name) => !inputs.some((input) => path.normalize(input) === name))),
    ...lostKeys(Object.fromEntries(Object.entries(rest).filter(isSet)), HARMLESS, SET_UP),
  ]
  // HolmesGPT runs each of several prompts as a test of its own.
  return (prompts.length ? prompts : ['']).map((prompt, index) => ({
    name: path.basename(home) + (prompts.length > 1 ? `-${index + 1}` : ''),
    prompt,
    assertions: [...[expected_output ?? []].flat().map(assertionOf), ...sections],
    background: [description, skip_reason && `Skipped: ${skip_reason}`].flatMap((text) => text || []),
    home,
    inputs,
    answers: [own],
    losses: /\{\{\s*env\./.test(prompt) ? [needed('the values of the variables in the prompt'), ...losses] : losses,
  }))
}

export const holmes: CaseFormat = {
  name: 'HolmesGPT',
  defines: (file) => path.basename(file) === 'test_case.yaml',
  ownsFolder: true,
  read,
}
