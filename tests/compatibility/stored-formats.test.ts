// tests/samples/stored/v1 is what users have on disk. Never regenerate it: a new format gets a folder beside it.
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { openFrozen } from '../../src/agents/autopilot/frozen-source.ts'
import { openProject } from '../../src/run/open-project.ts'
import { startServing, TOKEN } from '../support/autopilot-server.ts'
import { scriptedModel } from '../support/model.ts'
import { project, REPO } from '../support/project.ts'

const sample = (...parts) => path.join(REPO, 'tests/samples/stored/v1', ...parts)
const read = (...parts) => fs.readFileSync(sample(...parts), 'utf8')

test('a project of version 1 replays with the same outcomes and fingerprints, and gets no new issue', async () => {
  const p = project()
  fs.cpSync(sample('project'), p.root, { recursive: true })
  const kept = () => [p.tree('fixtures'), p.tree('issues'), p.read('cases/cases.yaml')]
  const before = kept()
  const { tests, output } = await p.vitest()
  const outcomes = tests.map((one) => `${one.case}:${one.line} ${one.outcome} ${one.status}\n`)
  expect(outcomes.join(''), output).toBe(read('outcomes.txt'))
  expect(kept()).toEqual(before)

  const postmortem = p.read('cases/IMPORTED/postmortem.md')
  const issuesIn = (text) => new Set(text.match(/^\| ISS-\d+/gm))
  expect(issuesIn(postmortem)).toEqual(issuesIn(read('project/cases/IMPORTED/postmortem.md')))
  for (const text of ['It was not the network.', 'Read disk metrics first.', 'An illustrative note'])
    expect(postmortem).toContain(text)

  // An unchanged registry could also mean that nothing is found any more. ISS-0007's item has since been overridden.
  p.remove('issues')
  await p.vitest()
  const fingerprints = (text) =>
    parse(text)
      .filter(({ id }) => id !== 'ISS-0007')
      .map(({ fingerprint }) => fingerprint)
      .sort()
  expect(fingerprints(p.read('issues/issues.yaml'))).toEqual(fingerprints(read('project/issues/issues.yaml')))
})

test.each(fs.readdirSync(sample('settings')))('the settings in %s keep their values', (name) => {
  const { root } = project({ 'replayer.yaml': read('settings', name) })
  expect(openProject(root, {}).settings).toMatchObject(parse(read('settings', name)))
})

test('a stored workspace is served with the same messages', async () => {
  const model = await scriptedModel(() => 'Unused.')
  const p = project({ 'replayer.yaml': { agent: model.settings } }, { INVESTIBOOK_TOKEN: TOKEN })
  fs.cpSync(sample('workspaces'), p.at('.replayer/workspaces'), { recursive: true })
  const { json } = await startServing(p)
  const [{ id }] = (await json('GET', '')).workspaces
  expect(await json('GET', `/${id}/messages`)).toMatchObject(JSON.parse(read('workspace-messages.json')))
  expect(await json('GET', `/${id}/sources`)).toMatchObject([{ issue_id: 'OPS-1', status: 'ready' }])
})

test("autopilot's frozen incident is read whole", async () => {
  const { version, ...stored } = JSON.parse(read('autopilot-inputs/incident.json'))
  const { failure, source } = openFrozen(sample('autopilot-inputs'))
  expect([version, failure]).toMatchObject([1, stored])
  expect(await source.repository(failure.repo).log(failure.run.jobs.find(({ id }) => id === 41010))).toBe(
    sample('autopilot-inputs/logs/41010.txt'),
  )
})
