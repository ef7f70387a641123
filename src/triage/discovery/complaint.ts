import { caseIdProblem } from '../../config/cases.ts'
import { digest } from '../../system/files/hash.ts'
import { printable } from '../../system/text/escape.ts'
import { oneLine } from '../../system/text/shorten.ts'
import type { Finding, Sighting } from '../finding.ts'
import { register } from '../registry/register.ts'

/** What a GitHub issue reports. */
export interface Report {
  /** Only one that can be a case's ID. */
  ticket?: string
  complaint: string
  /** `url` holds no credentials or query, and is never fetched. */
  workspace?: { id: string; url?: URL }
}

const PREFIX = /^[[【]\s*investibook\s*[\]】]\s*/i
/** A ticket has a digit, which tells "TCOC-1: …" from "Bug: …". */
const TICKET = /^(?=[^\s:：]*\d)([!-9;-~]+?) ?[:：](?!\/\/) ?(.*)$/
const BARE_TICKET = /^([A-Z][A-Z\d]*-\d+)(?: (.*))?$/
const NO_TICKET = /^(?:n\/a|none|null|undefined|unknown|-)? ?[:：] ?/i
const WORKSPACE_LINE = /^[\s>*_-]*(?:workspace(?: (?:id|url))?|工作区|工作空间)[\s*_]*[:：][\s*_]*(.*)$/i
const ADDRESS = /https?:\/\/[^\s<>()[\]`"'，。）]+/gi
const WORKSPACE_ID = /^\w[\w.-]{0,127}$/

function parseTitle(title: string): Pick<Report, 'ticket' | 'complaint'> {
  const text = oneLine(printable(title), 1000).replace(PREFIX, '')
  const [, ticket, rest] = TICKET.exec(text) ?? BARE_TICKET.exec(text) ?? []
  if (ticket && !caseIdProblem(ticket)) return { ticket, complaint: rest || text }
  return { complaint: text.replace(NO_TICKET, '') || title }
}

function addressesIn(text: string): URL[] {
  return (text.match(ADDRESS) ?? [])
    .filter((address) => URL.canParse(address))
    .map((address) => new URL(address))
    .map(({ origin, pathname }) => new URL(origin + pathname))
}

function idIn(url: URL | undefined): string | undefined {
  return url && /\/workspaces?\/(\w(?:[\w.-]*\w)?)\.?(?:\/|$)/.exec(url.pathname)?.[1]
}

function parseWorkspace(body: string): Report['workspace'] {
  const lines = body.split('\n').map((line) => line.slice(0, 2000))
  const named = lines.map((line) => WORKSPACE_LINE.exec(line)?.[1]).find(Boolean)
  const url = addressesIn(named ?? '')[0] ?? lines.flatMap(addressesIn).find(idIn)
  const label = /^[[`]*([\w.-]+)(?:[\]`\s]|$)/.exec(named ?? '')?.[1]
  const id = idIn(url) ?? (label && /[\d_-]/.test(label) ? label : undefined)
  return id && WORKSPACE_ID.test(id) ? { id, url } : undefined
}

export function parseReport(title: string, body: string): Report {
  return { ...parseTitle(title), workspace: parseWorkspace(body) }
}

/** `product` needs no look at the workspace. `tool` is a step of the diagnosis that failed. */
export type ComplaintKind = 'product' | 'tool' | 'diagnosis'

const QUALITY = [
  /\b(?:root[ -]cause|rca|conclu(?:sion|de)\w*|misdiagnos\w+|hallucinat\w+|made up|evidence|reasoning|blame[sd]?|overlook\w*|false (?:positive|alarm)|(?:without|not|never|didn't) (?:verif|check|analy[sz])\w+)\b/,
  /\b(?:wrong|incorrect|inaccurate|bad|missed|incomplete|misleading) (?:\w+ )?(?:diagnos|analys|answer|advice|recommendation|suggestion|cause)/,
  /\b(?:diagnosis|analysis|answer|advice|recommendation|suggestion)s? (?:\w+ ){0,2}(?:wrong|incorrect|inaccurate|incomplete|misleading|missed|ignore[sd])\b/,
  /根因|根本原因|结论|误判|误诊|幻觉|编造|证据|推理|答非所问|(?:诊断|分析|回答|判断|建议)(?:结果|得|的)?(?:不对|不准|不正确|不全|有误|错|是错)|[没未漏]有?(?:验证|分析|检查|查)/,
]
const PRODUCT = [
  /\b(?:ui|ux|front-?end|buttons?|click\w*|scroll\w*|sidebar|modal|dialog|dropdown|tooltip|menu|icons?|fonts?|layout|css|theme|dark mode|browser|safari|firefox|chrome|mobile|ime|keyboard|shortcuts?|clipboard|typo|feature request|please add|add support|would be nice)\b/,
  /\b(?:pages?(?! (?:cache|fault|size|split))|screen|display\w*|render\w*|(?:input|text|chat|search) ?box|enter key|paste|download\w*|upload\w*|export|log ?(?:in|out)|sign[ -]?(?:in|out)|settings|notifications?|(?:after|on) (?:a )?(?:refresh|reload))\b/,
  /前端|界面|页面|按钮|点击|滚动|侧边栏|弹窗|下拉|菜单|图标|字体|样式|布局|排版|主题|[深暗][色黑]模式|浏览器|输入法|输入框|回车|快捷键|粘贴|显示|渲染|乱码|白屏|刷新|下载|上传|导出|登[录陆]|通知|错别字|功能(?:请求|需求|建议)|(?:希望|建议|能否|请)能?(?:支持|增加|添加)|配置(?:项|入口)/,
]
/** What the agent works with. Beside a word about the product, it leaves the complaint unclear. */
const AGENT_WORK =
  /\b(?:agent|tools?|skills?|sql|quer(?:y|ies)|slow ?(?:query|log)|metrics?|logs|oom|tikv|tidb|cluster|jira)\b|工具|技能|慢查询|慢日志|执行计划|指标|集群/
const FAILURE = /\b(?:fail\w*|errors?|time[sd]? ?out|crash\w*|stuck|hangs?|http [45]\d\d)\b|失败|报错|出错|超时|卡住/

/** An unclear complaint counts as one about the diagnosis: a needless postmortem costs less than a missing one. */
export function classifyComplaint(complaint: string): ComplaintKind {
  const text = complaint.normalize('NFKC').toLowerCase().replaceAll('’', "'")
  if (QUALITY.some((pattern) => pattern.test(text))) return 'diagnosis'
  if (PRODUCT.some((pattern) => pattern.test(text)) && !AGENT_WORK.test(text)) return 'product'
  return FAILURE.test(text) ? 'tool' : 'diagnosis'
}

/** A complaint, from a GitHub issue or from `--complaint`. */
export interface Reported {
  text: string
  /** `source` is owner/name#number. */
  issue?: { source: string; url: string }
  /** The GitHub issue's body, or what the agent was asked. */
  details: string
  case: string
  workspace?: string
}

const LONGEST_DETAILS = 2000
const GRADES: Record<ComplaintKind, Pick<Finding, 'type' | 'severity'>> = {
  product: { type: 'UX', severity: 'P2-medium' },
  tool: { type: 'TOOLING', severity: 'P2-medium' },
  diagnosis: { type: 'REASONING', severity: 'P1-high' },
}

function stepsFor(kind: ComplaintKind, id: string): string[] {
  const postmortem = `cases/${id}/postmortem.md`
  return {
    product: [
      'Reproduce it from the report, and ask the reporter for any step that is missing.',
      'Fix it, add a test that fails without the fix, and have the reporter confirm.',
    ],
    tool: [
      `Find the call that the reporter means in ${postmortem}, or in the workspace if that was not written.`,
      "Repeat the call, and fix the tool or the skill's instructions for it.",
      `Add a check for that call to cases/${id}/expected.md, and record the case again.`,
    ],
    diagnosis: [
      `Ask the reporter what the true cause was, and write it into cases/${id}/expected.md.`,
      `Find where the agent went astray in ${postmortem}, or in the workspace if that was not written.`,
      'Correct the skill at that step, and record the case again.',
    ],
  }[kind]
}

/** A complaint belongs to its GitHub issue, if it has one, so rewording the title makes no second one. */
function sightingOf(complaint: Reported): Sighting {
  const { text, issue, workspace } = complaint
  const kind = classifyComplaint(text)
  const source = (issue?.source ?? `${complaint.case} ${text}`).toLowerCase()
  const details = oneLine(complaint.details, LONGEST_DETAILS)
  return {
    finding: {
      origin: 'complaint',
      fingerprint: digest(`complaint ${source}`),
      ...GRADES[kind],
      title: text,
      description: issue ? `A user reported this in ${issue.url}` : `A user said of ${complaint.case}: ${text}`,
      cites: 'the title',
      plan: {
        observed: text,
        sequence: [],
        cause: "Not known yet: this is the reporter's account, and nobody has reproduced it.",
        steps: stepsFor(kind, complaint.case),
      },
    },
    case: complaint.case,
    affects: [],
    seenIn: digest(source),
    background: details || text,
    workspace,
  }
}

/** Enters a redacted complaint in the registry, and returns its issue's ID. */
export async function registerComplaint(root: string, complaint: Reported): Promise<string> {
  const sighting = sightingOf(complaint)
  return (await register(root, [sighting])).get(sighting.finding.fingerprint) ?? ''
}
