import { CaseVerdicts } from '../../grade/case-verdicts.ts'
import type { GradedCase } from '../../grade/graded-case.ts'
import { readOverrides } from '../../judge/override-file.ts'
import { judgedDigests } from '../../judge/verdict-file.ts'
import { orNone } from '../../system/errors.ts'
import { breaksOff } from '../../transcript/transcript.ts'
import type { Clean } from '../html/evidence.ts'
import type { Question } from '../html/page-data.ts'

/** For each prose item, the transcripts that its outcome rests on, with the judge's own verdict and any person's. */
export async function questionsOf(
  { testCase, rubric, trials }: GradedCase,
  clean: Clean,
): Promise<(Question[] | undefined)[]> {
  const prose = rubric.items.filter(({ checks, problem }) => !checks.length && !problem)
  const overrides = orNone(() => readOverrides(testCase))
  const judgeAlone = new CaseVerdicts(testCase).withPrecedents([], [])
  const asked = new Map(prose.map((item) => [item, new Map<string, Question>()]))
  for (const [index, { transcript }] of prose.length ? trials.entries() : []) {
    const digests = breaksOff(transcript) ? [] : judgedDigests(transcript)
    for (const [at, digest] of digests.entries()) {
      const isFirstRound = at < digests.length - 1
      const grades = await judgeAlone(prose, transcript, isFirstRound ? 1 : transcript.rounds.length)
      prose.forEach((item, place) => {
        const { result = 'error', reason = '' } = grades[place] ?? {}
        const decision = overrides.findLast((one) => one.item === item.text && one.transcript === digest)
        const question = asked.get(item)?.get(digest) ?? {
          transcript: digest,
          trials: [],
          isFirstRound: isFirstRound || undefined,
          judge: { result, reason: clean(reason) },
          decision: decision && { result: decision.result, reason: clean(decision.reason) },
        }
        asked.get(item)?.set(digest, { ...question, trials: [...question.trials, index] })
      })
    }
  }
  return rubric.items.map((item) => (asked.has(item) ? [...(asked.get(item)?.values() ?? [])] : undefined))
}
