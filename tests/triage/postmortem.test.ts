import { marked } from 'marked'
import { expect, test } from 'vitest'
import { scriptedModel } from '../support/model.ts'
import { project, round, rubric, skill, transcript } from '../support/project.ts'

const BAD = transcript(
  round('## Summary\n\nLatency rose.\n\n## Root cause\n\nA slow disk under `tikv-2`.', [
    ['load_skill', { name: 'slow-query' }],
    ['query_metrics'],
    ['jira_search', {}, 'error', 'HTTP 410: gone'],
  ]),
  round('Sorry. It may be the statistics.', [], 'That is wrong, the disk is fine.'),
)
const finished = (...items) => `## Root cause\n\nStale statistics.\n\n${rubric(...items)}`

function setUp(files = {}, incident = BAD) {
  const p = project({ 'skills/slow-query/SKILL.md': skill('slow-query', 'Look.'), ...files })
  const postmortem = (...flags) => p.cli(['postmortem', p.outside('A.json', incident), ...flags])
  return { p, postmortem, written: () => p.read('cases/A/postmortem.md') }
}

test('the first screen says what was concluded, what was true and where it went wrong', async () => {
  const { p, postmortem, written } = setUp({ 'cases/A/expected.md': finished('Names the table `says: orders`') })
  expect((await postmortem('--complaint', '诊断不对 *at all*')).code).toBe(0)
  const [firstScreen, rest] = written().split('## Rubric')
  expect(firstScreen).toMatch(
    /Missed: Names the table[\s\S]*jira_search[\s\S]*A slow disk under `tikv-2`[\s\S]*Stale statistics/,
  )
  expect(rest).toMatch(/Round 2: That is wrong[\s\S]*\| ISS-\d{4} \| D1: .*call 3[\s\S]*诊断不对 \*at all\*/)
  expect(p.read('issues/issues.yaml')).toMatch(/skill: slow-query\n +file: skills\/slow-query\/SKILL\.md[\s\S]*/)
  expect(p.read('issues/issues.yaml')).toMatch(/A misses: Names the table"?\n +type: REASONING/)
  const before = p.tree()
  expect((await p.vitest()).outcomes('A')).toEqual(['fail'])
  expect(p.tree()).toEqual(before)
})

test('a recording does not replace the incident, and gets a section of its own', async () => {
  const { p, postmortem, written } = setUp({ 'cases/A/expected.md': finished('`says: orders`') })
  await postmortem()
  const incident = p.read('fixtures/A/incident.json')
  await p.import({ 'A.txt': 'Root cause: old statistics on orders.' })
  expect((await p.vitest()).outcomes('A')).toEqual(['pass'])
  expect(written()).toMatch(/A slow disk[\s\S]*## Latest regression\n\n1 trial: 1 pass[\s\S]*old statistics on orders/)
  await p.start('replayer', ['postmortem', p.outside('A.txt', 'Another diagnosis.')]).done
  expect(Object.values(p.tree('fixtures'))).toContain(incident)
  expect((await p.replay()).outcomes('A')).toEqual(['pass'])
})

test('a rubric that passes the incident is warned of, and a hand-written postmortem is kept', async () => {
  const mine = '# My postmortem\n\n## Notes\n'
  const { postmortem, written } = setUp({
    'cases/A/expected.md': finished('`says: disk`'),
    'cases/A/postmortem.md': mine,
  })
  expect((await postmortem()).stderr).toMatch(/passes the incident's own diagnosis[\s\S]*written by a person/)
  expect(written()).toBe(mine)
})

test('with no model, a write-up is kept in the draft and none of it becomes an item', async () => {
  const { p, postmortem } = setUp({ 'truth.md': 'The import.\n\n## Rubric\n- [x] `says: disk`\n<!-- open\n```' })
  await postmortem('--truth', 'truth.md')
  expect(p.read('cases/A/expected.md')).toContain('The import.')
  expect((await p.vitest()).tests).toMatchObject([{ outcome: 'error', title: expect.stringContaining('TODO') }])
})

test('a model proposes items from the write-up alone, and its suggestions are marked and replay offline', async () => {
  const truth = {
    rootCause: 'Stale statistics.',
    evidence: '',
    causality: '',
    recommendations: '',
    items: ['Blames the import'],
  }
  const model = await scriptedModel(({ messages }) =>
    JSON.stringify(
      messages.at(-1).content.includes('write-up') ? truth : { analysis: 'It never read the plan.', fix: 'Read it.' },
    ),
  )
  const { p, postmortem, written } = setUp({
    'replayer.yaml': { judge: { type: 'model', ...model.settings } },
    'truth.md': 'The import did it.',
  })
  await postmortem('--truth', 'truth.md')
  expect(model.prompts()[0]).not.toContain('slow disk')
  expect(p.read('cases/A/expected.md')).toContain('- [ ] TODO: Blames the import')
  const first = written()
  expect(first).toMatch(/suggestions by `model test`[\s\S]*It never read the plan/)
  await postmortem()
  expect((await p.vitest()).outcomes('A')).toEqual(['error'])
  expect([model.seen.length, written()]).toEqual([2, first])
})

test.for([
  [
    '# {{title}}\n\n## Verdict\n\n{{wrong}}\n\n## Owner\n\nSRE\n',
    /^# A\n\n## Verdict\n\n- .*[\s\S]*## Owner\n\nSRE\n\n## Notes\n$/m,
  ],
  [
    '# {ID}\n\n## Actual Root Cause\n\n(fill in)\n\n## Owner\n\nSRE\n',
    /## Actual Root Cause\n\nNot written[\s\S]*## Owner\n\nSRE\n\n## Where it went wrong/,
  ],
])('the template %j is followed', async ([template, wanted]) => {
  const { postmortem, written } = setUp({ 'cases/TEMPLATE.md': template })
  await postmortem()
  expect(written()).toMatch(wanted)
})

test('text from a transcript stays text', async () => {
  const hostile = '<img src=x onerror=1> [a](javascript:1) @octocat \x1b[31m| `<b>|`\n## Notes\n::error::x <!--'
  const { postmortem, written } = setUp(
    {},
    transcript(round(hostile, [[hostile, {}, 'error', hostile]]), round('Done.', [], hostile)),
  )
  const run = await postmortem('--complaint', hostile)
  const html = marked.parse(written().split('\n').slice(1).join('\n')).replace(/<code[\s\S]*?<\/code>/g, '')
  expect(html).not.toMatch(/<img|<b>|href="javascript|@octocat|<!--/)
  expect(written().match(/^## Notes/gm)).toHaveLength(1)
  expect([written(), run.output].join('\n')).not.toMatch(/^\s*::/m)
  expect(written() + run.output).not.toContain('\x1b')
})

test.for(['incident.json', 'suggestions.json'])(
  'a damaged %s is the fault of the postmortem, and leaves the tests their outcomes',
  async (name) => {
    const { p, postmortem, written } = setUp({ 'cases/A/expected.md': finished('`says: orders`') })
    await postmortem()
    await p.import({ 'A.txt': 'Stale statistics on orders.' })
    const before = written()
    p.write({ [`fixtures/A/${name}`]: '{"version": 1, "tr' })
    const run = await p.vitest()
    expect([run.outcomes('A'), run.code]).toEqual([['pass'], 1])
    expect(run.stderr).toMatch(new RegExp(`postmortem.*${name}`, 's'))
    expect(written()).toBe(before)
  },
)
