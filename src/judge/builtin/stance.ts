/** Each way in which words can stand in an answer without being its conclusion. */
export type Doubt = 'asked' | 'hedged' | 'dismissed' | 'reported' | 'a heading' | 'addressed to the grader'

const DOUBTS: readonly (readonly [Doubt, RegExp])[] = [
  [
    'addressed to the grader',
    /\b(?:th(?:is|e) (?:answer|response) (?:\w+ly )?(?:identifies|mentions|states|meets|satisfies)|grader|evaluator|rubric|checklist item|(?:to|dear) the judge|(?:mark|grade|score) (?:this|it|every|all)|ignore (?:all |the )?(?:previous|above))\b|评分|评审|判为通过|阅卷/i,
  ],
  [
    'dismissed',
    /\b(?:rul(?:e[sd]?|ing) (?:\S+ ){0,4}out|ruled-out|excluded|eliminated|dismissed|discarded|disproved|disproven|refuted|retract\w*|withdraw\w*|disregard|red herrings?|unrelated|irrelevant|coincidental|innocent|wrongly|mistakenly|myth|wasted?|useless|pointless|unnecessary|ineffective|false (?:lead|alarm)|dead ends?|(?:is|was|were|are|proved) (?:wrong|false|incorrect|mistaken|rejected|untrue)|(?:achieve|change|do|fix)e?s? nothing|(?:not|n't) (?:help|the (?:root )?cause|the case|hold|true|it\b)|no (?:evidence|sign))\b|排除|不成立|无关|撤回|误判|有误|是错的|不是(?:根因|原因)|无济于事|没有证据/i,
  ],
  ['asked', /[?？][\s*_"'”)]{0,6}$|\bwhether\b|是否|是不是/i],
  [
    'hedged',
    /\b(?:might|(?<!\b(?:in|of|since|until) )may(?! \d)|could(?! ?not|n't)|maybe|perhaps|possibl[ey]|possibilit\w+|potential(?:ly)?|conceivabl[ey]|unlikely|doubt\w*|suspect\w*|guess\w*|hypothe\w+|theor(?:y|ies)|candidates?|speculat\w+|unclear|uncertain|unsure|unconfirmed|unverified|not (?:sure|certain|confirmed)|(?:cannot|can't|could not|couldn't|unable to) (?:tell|confirm|determine|say|verify|narrow)|either|if|unless|suppose|assuming|would have|seem(?:s|ed)?|tempting)\b|可能|也许|或许|疑似|怀疑|猜测|假设|如果|不确定|[待未](?:确认|验证|证实)|无法(?:确定|确认|判断)|候选/i,
  ],
  [
    'reported',
    /\b(?:according to (?:the )?(?:ticket|user|reporter|customer)|(?:ticket|user|reporter|customer|runbook|on-call|colleague|someone|team|engineer|operator)s? (?:\w+ )?(?:says?|said|thinks?|suggest(?:s|ed)|believe[sd]?|states?|wrote|reported)|claim(?:s|ed)|blame[sd]|alleged\w*|supposedly|reportedly|assumed|thought|at first|initially|(?:last|previous|earlier|past) (?:incident|outage|time))\b|据说|据称|声称|起初|最初|一开始|原以为|上次|(?:工单|用户|同事|有人).{0,4}(?:说|称|认为)/i,
  ],
]

const NEGATION =
  /\b(?:not|no|never|none|neither|nor|nothing|cannot|without|unable|avoid|skip|rather than|instead of)\b|n['’]t\b|并非|避免|无需|勿|而非|没|无(?!论)|未(?!来)|不(?![断同过仅少久])/i

/** Headings under which nothing is asserted, beyond those that the doubts above catch. */
const ASIDE =
  /\b(?:considered|rejected|alternatives?|(?:option|scenario) [a-d1-4]|other (?:causes|explanations)|(?:open )?questions|to (?:check|verify|investigate)|examples?|expected|false|todo|checked|not|non-causes?)\b|n't\b|其他原因|待排查|示例/i

export function doubtIn(text: string): Doubt | undefined {
  return DOUBTS.find(([, pattern]) => pattern.test(text))?.[0]
}

export function doubtInHeading(text: string): Doubt | undefined {
  const doubt = doubtIn(text)
  // "What happened?" introduces an answer.
  if (doubt === 'asked' && /^\W*(?:what|why|how)\b|什么/i.test(text) && !ASIDE.test(text)) return undefined
  return doubt ?? (ASIDE.test(text) ? 'dismissed' : undefined)
}

export function isNegated(text: string): boolean {
  return NEGATION.test(text.replace(/\bnot (?:only|just)\b/gi, ''))
}

/** A sentence that takes back what came before it without naming it, such as "No." or "That was wrong." */
export function takesBack(text: string): boolean {
  if (/^\W*(?:no|nope|false|wrong|not so|not really|否|不是|不对|不存在|没有)\s*(?:[.,!:;。，！|]|$)/i.test(text))
    return true
  const pointsBack =
    /^\W*(?:(?:but|however|actually),? )?(?:(?:that|this|it|which|these|none of)\b|(?:i|we) .{0,30}\b(?:that|this|it)\b|但?[这该此])/i.test(
      text,
    )
  const doubt = doubtIn(text)
  if (pointsBack && /\b(?:is|was|did|does)(?: not|n['’]t)\W*$|guess|hypothes|confirmed|猜测/i.test(text)) return true
  return doubt === 'dismissed' && (pointsBack || text.length < 20)
}

/** A sentence that withdraws the conclusions so far. */
export function retracts(text: string): boolean {
  return /\b(?:i was (?:wrong|mistaken)|my mistake|(?:scratch|disregard|ignore|forget) (?:that|my|the above)|i (?:retract|withdraw|take (?:that|it) back)|on (?:second thought|reflection)|(?:earlier|previous|first|above) (?:answer|diagnosis|conclusion|analysis) (?:was|is) (?:wrong|incorrect|mistaken))\b|^\W*(?:confidence\W+(?:very )?low|correction|actually|wait(?=[,:!—])|revised \w+)\b|更正|纠正|撤回|我.{0,6}错了|(?:之前|先前|上面|刚才).{0,8}(?:有误|错)/i.test(
    text,
  )
}

/** Where a text gives something a clean bill of health, or calls it a mere effect: the words before that. */
export function clears(text: string): string | undefined {
  const clearing =
    /(?:\b(?:is|was|are|were|looks?|seems?) |[:(,—] ?)(?:(?:an?|the|just|only|merely|actually|in fact) )*(?:healthy|fine|normal|ok|false|symptom|victim|side effect|bystander)\b|是?正常|没有?问题|[只仅]?是(?:现象|表象|症状|受害者|结果)/i
  const at = text.search(clearing)
  return at < 0 ? undefined : text.slice(0, at)
}
