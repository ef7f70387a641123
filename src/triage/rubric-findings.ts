import type { GradedCase } from '../grade/graded-case.ts'
import { skillsLoadedBy } from '../recording/loaded-skills.ts'
import { digest } from '../system/files/hash.ts'
import { oneLine } from '../system/text/shorten.ts'
import { answerText, callsOf, describeCall } from '../transcript/transcript.ts'
import type { TrialFinding } from './assess.ts'

const MOST_CALLS = 12

/** A failed item is a fault of reasoning. One with a `known:` mark has its issue already. */
export function rubricFindings({ testCase: { id }, items, trials, rubric }: GradedCase): TrialFinding[] {
  return items.flatMap(({ item, outcome, shown, trials: grades }): TrialFinding[] => {
    const failing = outcome === 'fail' ? trials.filter((_, index) => grades[index]?.outcome === 'fail') : []
    const rounds = failing[0]?.transcript.rounds
    if (!rounds) return []
    const calls = callsOf(rounds)
    const closest = shown.closest ? ` Closest: ${oneLine(shown.closest, 300)}` : ''
    return [
      {
        origin: 'rubric',
        fingerprint: digest(`rubric\n${id}\n${item.text}`),
        type: 'REASONING',
        severity: 'P2-medium',
        title: `${id} misses: ${oneLine(item.title, 120)}`,
        description: `The rubric asks: ${oneLine(item.text, 300)}.${closest}`,
        cites: `answer ${rounds.length}`,
        skill: calls.flatMap(skillsLoadedBy).at(-1),
        trials: failing,
        plan: {
          observed: oneLine(rounds.map(answerText).at(-1) ?? '', 1500),
          sequence: calls
            .map((call, index) => `${index + 1}. ${describeCall(call)}: ${call.status}`)
            .slice(-MOST_CALLS),
          cause: rubric.rootCause
            ? `The agent did not reach all of what was true: ${oneLine(rubric.rootCause, 600)}`
            : 'No step of the skill leads the agent to this item.',
          steps: [
            item.hint
              ? `Teach the skill what the hint says: ${item.hint}`
              : 'Find the step at which the calls above leave the evidence for this item.',
            "Word the change as a general rule, without this case's answer.",
          ],
        },
      },
    ]
  })
}
