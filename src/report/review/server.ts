import { z } from 'zod'
import { type Case, caseIds, caseOf } from '../../config/cases.ts'
import type { Base } from '../../gate/base.ts'
import { addOverride } from '../../judge/override-file.ts'
import { judgedDigests } from '../../judge/verdict-file.ts'
import { nameableSkills } from '../../recording/skills.ts'
import { withCheck } from '../../rubric/add-item.ts'
import { readRubric } from '../../rubric/rubric.ts'
import { runCase } from '../../run/run-case.ts'
import type { Session } from '../../run/session.ts'
import { editFile } from '../../system/files/edit.ts'
import { type LocalApp, localApp, Refusal, readBody } from '../../system/local-server.ts'
import { printable } from '../../system/text/escape.ts'
import { webPage } from '../../system/web-page.ts'
import { callsOf } from '../../transcript/transcript.ts'
import type { Proposal } from '../html/page-data.ts'
import { gatherReport, itemKey, shownText } from '../html/report.ts'
import { checksForCall, checksForWords, proposalOf } from './proposals.ts'
import { questionsOf } from './questions.ts'

const decision = z.object({ result: z.enum(['met', 'unmet']), reason: z.string().trim().min(1).max(4000) })
const decisionSchema = decision.extend({
  /** The item's key, and all that it asks, as the page showed them. */
  key: z.string(),
  text: z.string(),
  transcript: z.string(),
  /** The decision that the page showed, which this one replaces. */
  replaces: decision.optional(),
})
const proposalSchema = z.union([
  z.object({ words: z.string().trim().min(1).max(500) }),
  z.object({ trial: z.int(), call: z.int() }),
  z.object({ check: z.string().max(2000) }),
])
const checkSchema = z.object({ check: z.string().max(2000) })

/** The report, with routes that settle verdicts and add checks. Each request reads the files afresh, through a new session. */
export function reviewApp(openSession: () => Session, token: string, base?: Base): LocalApp {
  const { redact } = openSession()
  const app = localApp({
    page: webPage('report', { title: 'Replayer review', isServed: true }),
    token,
    tokenAdvice: 'Open the link that replayer review printed.',
    redact,
  })

  function caseAt(id: string): { session: Session; testCase: Case } {
    const session = openSession()
    if (!caseIds(session.project.root).includes(id)) throw new Refusal(404, 'This case is gone. Reload the page.')
    return { session, testCase: caseOf(session.project, id) }
  }

  async function propose(id: string, asked: z.infer<typeof proposalSchema>): Promise<Proposal[]> {
    const { session } = caseAt(id)
    const { trials, incident, skills } = await runCase(session, id)
    const transcripts = trials.map(({ transcript }) => transcript)
    const shown = [...trials, ...(incident?.trials ?? [])]
    const call = 'call' in asked ? callsOf(shown[asked.trial]?.transcript.rounds ?? [])[asked.call - 1] : undefined
    const checks =
      'check' in asked ? [asked.check] : 'words' in asked ? checksForWords(asked.words) : call && checksForCall(call)
    if (!checks) throw new Refusal(409, 'The recording has changed, and no longer has this call.')
    const proposals = checks.map((check) => proposalOf(check, transcripts, session.redact, nameableSkills(skills)))
    // A ban on words that the check cannot find where they were selected would be green for ever.
    const found =
      'words' in asked &&
      proposalOf(
        checks[0] ?? '',
        shown.map(({ transcript }) => transcript),
        session.redact,
      )
    if (!found || found.problem || found.results.includes('met')) return proposals
    return [
      {
        ...found,
        problem: 'The answer is not written as these words. Select within one sentence or cell, with no link.',
      },
    ]
  }

  app.get('/api/report', async (c) => {
    const session = openSession()
    return c.json(await gatherReport(session, caseIds(session.project.root), { base, questionsOf }))
  })

  app.get('/api/cases/:id', async (c) => {
    const { session, testCase } = caseAt(c.req.param('id'))
    return c.json(await gatherReport(session, [testCase.id], { base, questionsOf }))
  })

  app.post('/api/cases/:id/decisions', async (c) => {
    const { key, text, transcript, replaces, ...given } = await readBody(c, decisionSchema, 'a result and a reason')
    const { session, testCase } = caseAt(c.req.param('id'))
    const clean = (words: string): string => session.redact(printable(words))
    const item = readRubric(testCase).items.find((one) => itemKey(one) === key && !one.checks.length && !one.problem)
    if (!item || shownText(item, clean) !== text)
      throw new Refusal(409, 'This item was edited or removed meanwhile, so nothing was saved.')
    const { trials } = await runCase(session, testCase.id)
    if (!trials.some((trial) => judgedDigests(trial.transcript).includes(transcript)))
      throw new Refusal(409, 'This case was recorded again meanwhile, so nothing was saved.')
    addOverride(testCase, { item: item.text, transcript, result: given.result, reason: clean(given.reason) }, (old) => {
      if (old?.result === replaces?.result && (old && clean(old.reason)) === replaces?.reason) return
      throw new Refusal(409, 'This was decided elsewhere meanwhile, as now shown. Save again to replace that.')
    })
    return c.json({})
  })

  app.post('/api/cases/:id/proposals', async (c) =>
    c.json(await propose(c.req.param('id'), await readBody(c, proposalSchema, 'words, a call or a check'))),
  )

  app.post('/api/cases/:id/checks', async (c) => {
    const { session, testCase } = caseAt(c.req.param('id'))
    const [proposal] = await propose(testCase.id, await readBody(c, checkSchema, '{"check": "says: …"}'))
    if (!proposal || proposal.problem) throw new Refusal(400, proposal?.problem ?? 'There is no check.')
    const added = await editFile(
      session.project.root,
      testCase.rubricFile,
      (text) => text && withCheck(text, proposal.check),
    )
    return c.json({ added })
  })

  return app
}
