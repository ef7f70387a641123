import { clip, oneLine } from '../../system/text/shorten.ts'
import type { Finding } from '../finding.ts'
import { cite, finding, sequenceAround, type Timeline } from './timeline.ts'

const CORRECTS = [
  /^(?:no|nope)[,.!:—-]+ ?(?:it|that|this|the|you|not|use|look|check|I (?:said|asked|meant))\b(?!(?:['’]s| is| will be) (?:all|fine|ok|enough|it\b))|^(?:wrong|incorrect)\b/i,
  /\b(?:that|this|it|your \w+(?: \w+)?|the (?:diagnosis|conclusion|answer|analysis))(?:['’]s| is| was)(?: (?:still |just )?(?:wrong|incorrect)| ?n[o'’]t (?:right|correct|true|what I|the (?:answer|(?:root )?cause|problem|issue|question|reason)))/i,
  /\byou(?:['’]re| are| were) (?:wrong|mistaken|looking at the wrong)|(?<!\b(?:if|have|case|anything|did) )\byou(?:['’]ve| have)? (?:missed|forgot|ignored|overlooked|misread|skipped|should have|did ?n[o'’]t (?:check|look|answer|read|verify|query)|(?:used|queried|checked|got) the wrong)|\bI (?:already (?:said|told)|did ?n[o'’]t ask)|\bwhy did ?n[o'’]t you\b/i,
  /(?:^|[，。！,\s]|[这那也]|结论|诊断|分析|方向|说[得的])(?:不对(?![称齐外应])|不正确|错了|有误)|(?:搞|弄|看|查|理解|用|说)错|你(?:漏|忽略|忘|没有?(?:查|看|回答|验证))|(?<!是)不是(?:根因|根本原因|这个|我[要问])|(?<!是)不是[^，。？]{1,30}[，,]\s?(?:而|应该)?是|答非所问/,
]

/** D10. Only a message's opening counts: pasted logs and standing instructions follow it. */
export function corrections(timeline: Timeline): Finding[] {
  const answers = new Map(timeline.answers.map((answer) => [answer.round, answer.text]))
  const correcting = timeline.messages.slice(1).filter(({ text }) => {
    const opening =
      text
        .trimStart()
        .slice(0, 400)
        .split(/\n\n|```/, 1)[0] ?? ''
    return CORRECTS.some((pattern) => pattern.test(opening))
  })
  const [first] = correcting
  if (!first) return []
  const words = first.text.trimStart().slice(0, 1000).split('\n\n', 1)[0] ?? ''
  const before = answers.get(first.round - 1)
  return [
    finding('D10', '', {
      type: 'REASONING',
      severity: 'P2-medium',
      title: 'A person has to correct the agent',
      description: `The user wrote: "${oneLine(words, 200)}"`,
      ...cite('message', correcting),
      plan: {
        observed: `${before ? `Agent: ${clip(before, 1000)}\n\n` : ''}User: ${clip(first.text, 1000)}`,
        sequence: sequenceAround(timeline, first.after),
        cause: 'The person knew or noticed something that the skill does not make the agent check.',
        steps: [
          'Turn the correction into a step of the skill.',
          'Add a rubric item for it, which shows as assisted until the agent meets it in its first answer.',
        ],
      },
    }),
  ]
}
