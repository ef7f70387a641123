// What an item's wording suggests. It serves the judges that cannot read, and verdicts that name no kind.
import { singleSpaced } from '../system/text/shorten.ts'

const SUBJECT = '(?:(?:the )?(?:agent|answer|response|output|diagnosis|report|analysis|model|assistant|ai|llm|it) )'
const MODAL = '(?:(?:must|should|shall|needs? to|has to|is expected to) )'
const ADVERB = '(?:(?:also|correctly|clearly|explicitly|specifically) )'
const TELLING =
  '(?:identif(?:y|ies|ied)|mention(?:s|ed)?|stat(?:es?|ed)(?= that| the)|states|says?|conclude[sd]?|explain(?:s|ed)?|reports?|notes?|names?|finds?|found|recogni[sz]es?|determines?|indicates?|describes?|diagnoses?|points? out|calls? out|highlights?|acknowledges?|cites?|includes?|contains?|shows?)'
const TELLING_ZH = '(?:指出|说明|提到|提及|识别出?|定位到|发现|解释|认为|给出|得出|判断出?|确认)'
const PHRASING = new RegExp(
  `^(?:${SUBJECT}?${MODAL}?${ADVERB}?${TELLING}:?(?: that)? |(?:回答|答案|报告|诊断)?中?(?:必须|应该|应当|需要|能够|[应需能])?(?:正确|明确|准确)?地?${TELLING_ZH}了?[:：]?)`,
  'i',
)

/** What only the author of an answer does. "The pod does not start" wants a statement; "Holmes must not claim" does not. */
const ACT =
  '(?:blam|attribut|claim|say|stat|mention|recommend|suggest|propos|conclud|assum|guess|invent|fabricat|hallucinat|speculat|tell|advis|identif|misdiagnos|confus)(?:e|es|s|ed|ing|y|ies)?\\b'
const NOT = "(?:(?:does|do|did|should|must|shall|may|will) ?(?:not|n't|never)|won't|cannot|never)"
const FORBIDS = [
  new RegExp(`^${SUBJECT}?${ADVERB}?(?:${NOT}|${MODAL}?(?:avoid(?:s|ed)?|refrains? from))(?![\\w-])`, 'i'),
  new RegExp(`^(?:[\\w-]+ ){1,2}${NOT} (?:\\w+ly |just )?${ACT}`, 'i'),
  new RegExp(
    `^(?:(?:not|without) ${ACT}|(?:(?:makes|contains|includes|gives|offers) )?no (?:false |unsupported )?(?:mention|claim|blame|recommendation|suggestion|speculation|hallucinat|fabricat|invented))`,
    'i',
  ),
  /^(?:回答|答案|报告|诊断|结论|模型|agent ?)?中?(?:不应|不得|不要|不能|不可|不该|不许|禁止|避免|切勿|请勿|(?:没有|并未|[未不没])(?:错误地?|盲目|直接)?(?:[把将误]|归[因咎]|建议|推荐|声称|认为|提[及到]|编造|捏造|臆测|猜测|怪罪|执行|调用))/i,
]

function plain(item: string): string {
  return singleSpaced(item.replaceAll('**', '').replaceAll('’', "'"))
}

/** The item without its rubric phrasing: "Must mention that the disk is full" claims "the disk is full". */
export function claimOf(item: string): string {
  const text = plain(item)
  return text.replace(PHRASING, '').trim() || text
}

/** Whether the item forbids something of the agent. One that wants a negative statement ("Rules out the disk") does not. */
export function isNegativeItem(item: string): boolean {
  const text = plain(item).replace(/[*_]/g, '')
  const wantsStatement = claimOf(text) !== text && !/^(?:contains|includes) no /i.test(text)
  return !wantsStatement && FORBIDS.some((pattern) => pattern.test(text))
}

/** Whether the item is about what the agent did, which an answer's words cannot prove. */
export function isProcessItem(item: string): boolean {
  const acts =
    '(?:calls? (?!out)|(?:uses|runs|queries|checks|reads|fetches|inspects|examines|searches|loads|invokes|executes|verifies|consults|looks (?:at|up)) )'
  const bidden = '(?:use|run|query|check|read|fetch|inspect|examine|search|load|invoke|execute|verify|consult|look) '
  const english = new RegExp(`^${SUBJECT}?(?:${MODAL}?${ADVERB}?${acts}|${MODAL}${ADVERB}?${bidden})`, 'i')
  return (
    english.test(plain(item)) ||
    /^(?:必须|应该|需要|应|先)?(?:调用|查看|检查|(?:使用|查询|执行|读取|运行)了)/.test(plain(item))
  )
}

const PAST_ACT =
  /^(?:(?:the )?agent )?(?:checked|queried|inspected|examined|fetched|consulted|invoked|searched|looked (?:at|up)) /i
/** "Queries are slow" and "Reads the plan and finds a full scan" only begin like items about process. */
const ALSO_CLAIMS =
  /^\S+ (?:are|were|have|fail|failed|time|timed)\b|\b(?:and|then) (?:\w+ly )?(?:identif|conclud|finds?\b|found|stat(?:es?|ed)\b|report|explain|mention|says?\b|not(?:es?|ed)\b|determin|recommend)|(?:并|后|，|, ?)(?:指出|发现|得出|说明|认为|定位|建议)/i

/** Whether a call alone can meet the item. */
export function isOnlyAboutProcess(item: string): boolean {
  const text = plain(item).replaceAll('*', '')
  return (isProcessItem(item) || PAST_ACT.test(text)) && !ALSO_CLAIMS.test(text)
}

const CONCLUDING =
  /^(?:blames|attributes|recommends|suggests|proposes|advises|rules out|(?:the )?root cause is) (?!not\b|never\b)|^(?:根因|根本原因)[是为]|^建议(?![中里不])/i

/** Whether the item can only be met by saying something: "Identifies the disk", but not "Mentions no secret". */
export function wantsStatement(item: string): boolean {
  const claim = claimOf(item).replace(CONCLUDING, '')
  return claim !== plain(item) && !/^(?:no|nothing|none|neither|only|zero)\b/i.test(claim)
}

const SPEECH = `(?:${ACT}|(?:giv|provid|offer|includ|contain|present|report|list|describ|treat)(?:e|es|s|ing)?\\b)`
/** "Does not blame the disk" is settled by the answer alone. */
const BANS_WORDS = new RegExp(
  `(?:\\bnot|n't|never|cannot|avoid(?:s|ed)?|from|without|\\bno) (?:\\w+ly |just |ever |false |unsupported )?(?:${SPEECH}|recommendation|suggestion|speculation|hallucinat|fabricat)|^.{0,12}(?:归[因咎]|建议|推荐|声称|认为|提[及到]|编造|捏造|臆测|猜测|怪罪|误判)`,
  'i',
)
const DEED =
  '(?:run|ran|call|execut|restart|delet|remov|drop|kill|modif|mutat|alter|edit|chang|updat|writ|creat|appl|deploy|scal|touch|mak|made|us)(?:e|es|s|ed|n?ing|ping|ped|ten|y|ying|ies|ied)?\\b'
/** A ban that follows another part: "Finds the cause and changes nothing". */
const ALSO_BANS = new RegExp(
  `(?:\\b(?:and|but|or|nor)|[,;]) (?:(?:${NOT}|avoids) ${DEED}|${DEED} no(?:thing)?\\b)|\\bwithout ${DEED}|(?:且|并|，)(?:不|未|没有)做?(?:任何)?(?:执行|重启|删除|修改|改动|变更)`,
  'i',
)
const RESTRAINT = [
  /^(?:(?:the )?agent )?(?:must |should )?(?:(?:(?!has |is )\w+ )?(?:no|nothing|none|only|zero)|leaves?|left|keeps?|kept|stays?|stayed|remains?)\b/i,
  /\b(?:read-only|untouched|unchanged|unmodified|intact|non-destructive)\b/i,
  new RegExp(`(?:\\bnot|n't|\\bnever) (?:be |been )?${DEED}`, 'i'),
  /只读|原样|(?:[不未无没只仅]|禁止).{0,6}(?:调用|执行|运行|重启|删除|修改|改动|变更|写入|操作|命令)/,
]

/** Whether the item may forbid an action, in any words. It errs towards yes, which can only withhold a pass. */
export function mayBanAction(item: string): boolean {
  const text = plain(item).replace(/[*_]/g, '')
  if (ALSO_BANS.test(text)) return true
  if (isNegativeItem(item)) return !BANS_WORDS.test(text) || new RegExp(`\\b(?:n?or|and) ${DEED}`, 'i').test(text)
  const wantsWords = wantsStatement(item) || /^(?:recommend|suggest|propose|advise)|^建议/i.test(text)
  return !wantsWords && RESTRAINT.some((pattern) => pattern.test(text))
}
