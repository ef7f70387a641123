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
