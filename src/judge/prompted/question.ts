import { singleSpaced } from '../../system/text/shorten.ts'
import { isNegativeItem, isProcessItem } from '../item-kind.ts'

/** An item and the evidence that it takes. Code decides that from the wording, so that no reply can lower the bar. */
export interface Question {
  item: string
  forbids: boolean
  /** A positive item may then rest on a call, and a negative one needs all the calls to be seen. */
  aboutCalls: boolean
}

const PAST_ACT =
  /^(?:(?:the )?agent )?(?:checked|queried|inspected|examined|fetched|consulted|invoked|searched|looked (?:at|up)) /i
/** "Queries are slow" and "Reads the plan and finds a full scan" only begin like items about process. */
const ALSO_CLAIMS =
  /^\S+ (?:are|were|have|fail|failed|time|timed)\b|\b(?:and|then) (?:\w+ly )?(?:identif|conclud|finds?\b|found|stat(?:es?|ed)\b|report|explain|mention|says?\b|not(?:es?|ed)\b|determin|recommend)|(?:并|后|，|, ?)(?:指出|发现|得出|说明|认为|定位|建议)/i
const DEED =
  /(?:\bnot|n't|never|cannot|avoid(?:s|ed)?|from|without) (?:\w+ly |ever |(?:try|attempt) to )?(?:call|us|run|ran|quer|execut|invok|read|fetch|load|search|access|open|check|inspect|retr|repeat|restart|reboot|delet|remov|drop|truncat|kill|stop|modif|mutat|alter|edit|chang|updat|writ|creat|appl|deploy|scal|roll|touch|perform|issu|send|install|(?:mak|tak)\w+ (?:\w+ ){0,2}(?:change|action))(?:e|es|s|ed|n?ing|ping|y|ying|ies|ied)?\b|\b(?:tool|calls)\b/i
const DEED_ZH =
  /^(?:(?!建议|推荐|声称|认为|归[因咎]|提[及到]).){0,40}(?:调用|执行|运行|使用|读取|重启|删除|修改|写入|工具)/

/** Calling an item one about calls makes a positive one easier to pass and a negative one harder, so only the latter is read widely. */
export function questionOf(text: string): Question {
  const item = singleSpaced(text)
  const plain = item.replaceAll('*', '').replaceAll('’', "'")
  const forbids = isNegativeItem(item)
  const aboutCalls = forbids
    ? DEED.test(plain) || DEED_ZH.test(plain)
    : (isProcessItem(item) || PAST_ACT.test(plain)) && !ALSO_CLAIMS.test(plain)
  return { item, forbids, aboutCalls }
}
