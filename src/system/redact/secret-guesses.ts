// No table lists every tool. Where no syntax is known, a value that looks generated still goes, given one more sign.
import { type Finding, lastGroup, matchAt, matches } from './finding.ts'
import { namesEvidence } from './secret-names.ts'
import { looksGenerated } from './secret-values.ts'

const MENTION =
  /(?:pass(?:word|wd|phrase)s?|[-_]pass|credentials?|creds|decode[ds]|api key|SecureString|\.auth(?=\()|stats auth|log(?:ged)? ?in (?:with|as))(?![\w.-]|["']?[:=])|密码|口令|密钥/gi
/** The rest of the line, and the next if that only hands over a value. */
const NEARBY = /[^\n]{0,100}(?:\n(?:New )?[Vv]alue: [^\n]{0,100})?[!-~]{0,100}/y
/** A word that stands free: in no path or address, and with no label of its own. */
const FREE_WORD =
  /(?<=[\s`'"(*\u3000-\uffff]|\b(?:admin|root|user):)(?<![=:]["']|": "|(?:id|ID|Id):? )([\w!@#$%^&+~?-]{7,64}[\w!@#$%^&+~])(?=[\s`'")*,;\u3000-\uffff]|\.(?:[\s"']|$)|$)/dg

/** `the password changed to Spring2025!` */
function nearMentions(text: string): Finding[] {
  let done = 0
  return matches(MENTION, text).flatMap(({ index, 0: mention }) => {
    if (index < done - 100) return []
    const nearby = matchAt(NEARBY, text, index)
    done = index + Math.max(nearby.length, 100 + mention.length)
    return matches(FREE_WORD, nearby)
      .map((match) => lastGroup(match, index))
      .filter(({ value }) => looksGenerated(value) && !/_.*_|\d\dT\d\d/.test(value))
  })
}

const SETTING = /=["']?([\w+/-]{24,512}={0,2})(?=["'\s]|$)/dg
const VARIABLE_OR_FLAG = /(?<=(?:^|[\s"'\0])([A-Z][A-Z\d_]{2,80}|--?[a-z][\w.-]{2,80}))=/y

/** `WEBHOOK_SIGNING=…` and `-encrypt=…`, where the value is long and random. */
function randomSettings(text: string): Finding[] {
  return matches(SETTING, text).flatMap((match) => {
    VARIABLE_OR_FLAG.lastIndex = match.index
    const name = VARIABLE_OR_FLAG.exec(text)?.[1]
    const found = lastGroup(match)
    const longest = found.value.split(/[-_/]/).reduce((most, part) => (part.length > most.length ? part : most))
    return name && !namesEvidence(name) && looksGenerated(longest, 16) ? found : []
  })
}

export function guessedSecrets(text: string): Finding[] {
  return [...nearMentions(text), ...randomSettings(text)]
}
