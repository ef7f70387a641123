const listOf = (text: string): string[] => text.trim().split(/\s+/)

/** Enough that `filled`, `fills` and `fill` are one word. */
const stem = (word: string): string =>
  word.length < 4
    ? word
    : word.replace(/(?<=[a-z]{3})(?:ing|ed|es|e|(?<!s)s)$/, '').replace(/([b-df-hj-np-tv-z])\1$/, '$1')

/** Text as stems between single spaces, so that `hostPort`, `host_port` and "host ports" are equal. */
export function stemmed(text: string): string {
  const words = text
    .normalize('NFKC')
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|(?<=\d)(?=[A-Z])/g, ' ')
    .toLowerCase()
    .match(/\p{sc=Han}+|\d+(?:[.:]\d+)+|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu)
  return ` ${(words ?? []).map(stem).join(' ')} `
}

const setOf = (text: string): Set<string> => new Set(listOf(text).map((word) => stemmed(word).trim()))

/** Grammar, and the words with which a rubric or a write-up introduces a fact. */
const EMPTY =
  setOf(`a an the this that these those it its they their there we our is are was were be been being has have had do does
did of on in at to for from by with without as into over under after before during since until while when where which who what why how
and or but so because then than also only just still already all any each every some one other same both more most very not no up out
can could would should will may must about against between per via agent answer diagnosis conclude identify name mention state say note
notice explain report find found point cite quote show see saw read check look inspect examine use root cause real actual correct right
reason issue problem due led lead made make get got keep kept
指出 认为 结论 说明 提到 提及 发现 识别 定位 给出 引用 显示 查看 检查 读取 导致 造成 引起 原因 根因 根本 问题 因为 由于 所以 因此 已经 一个 这个 具体
出现 存在 进行 使用 没有 可以 需要 以及 并且 其中 之后 之前 正确`)

/** Any incident's output is full of these, so they support a match and never make one. */
const COMMON =
  setOf(`error fail failure warning info status service server pod node container cluster namespace deployment application app
host port memory cpu disk network database db table query request response connection time timeout log event metric trace data file
config configuration value limit resource usage high low slow latency load running ready start restart version image type default system
user client process job code message true false new old last first number count rate size change update set list api http kubectl
错误 失败 服务 节点 集群 内存 磁盘 网络 数据 数据库 查询 请求 连接 时间 日志 事件 指标 配置 资源 延迟 状态 异常 应用 容器`)

export interface Term {
  /** As `stemmed` gives it, without the outer spaces. */
  key: string
  written: string
  /** A `name` is written as a program would, like `shop.orders` or `hostPort`. */
  kind: 'name' | 'figure' | 'word' | 'common'
}

const HAN = /\p{sc=Han}/u
const TOKEN = /\p{sc=Han}+|[A-Za-z\d\u00c0-\u052f]+(?:[-_./:][A-Za-z\d]+)*/gu
let segmenter: Intl.Segmenter | undefined

function chineseWords(run: string): string[] {
  segmenter ??= new Intl.Segmenter('zh', { granularity: 'word' })
  // The dictionary lacks most technical words, and leaves them as single characters.
  const cut = [...segmenter.segment(run)].map(({ segment }) => (segment.length > 1 ? ` ${segment} ` : segment))
  return cut
    .join('')
    .split(/[ 的了在是和与被把对从到中上为有也都而]+(?= |$)| [的了在是和与被把对从到为也都而]*/)
    .filter((word) => word.length > 1)
}

function kindOf(written: string, key: string): Term['kind'] {
  if (/^\d/.test(written)) return 'figure'
  if (COMMON.has(key)) return 'common'
  return /[-_./\d]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}/.test(written) ? 'name' : 'word'
}

/** The words of a text that carry its meaning, in order. */
export function termsOf(text: string): Term[] {
  const words = (text.normalize('NFKC').match(TOKEN) ?? []).flatMap((one) => (HAN.test(one) ? chineseWords(one) : one))
  const terms = words.map((written): Term => {
    const key = stemmed(written).trim()
    return { key, written, kind: kindOf(written, key) }
  })
  const meant = terms.filter(({ key, kind }) => !EMPTY.has(key) && (key.length > 1 || kind === 'figure'))
  return [...new Map(meant.map((term) => [term.key, term])).values()]
}

/** Whether stemmed text has a term. Chinese has no spaces to go by. */
export function has(text: string, { key }: Pick<Term, 'key'>): boolean {
  return text.includes(HAN.test(key) ? key : ` ${key} `)
}
