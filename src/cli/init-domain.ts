import path from 'node:path'
import { contentOf } from '../recording/tracked-files.ts'
import { filesBelow, statOf } from '../system/files/walk.ts'

/** What a project's agent diagnoses, and the `coverage` and `quality` that fit it. */
export interface Domain {
  name?: string
  coverage: string[]
  quality: string[]
}

const GENERIC = ['explains_cause', 'quotes_evidence', 'gives_remedy']

const KUBERNETES = {
  name: 'Kubernetes',
  words: /\b(?:kubectl|kubernetes|k8s|openshift|CrashLoopBackOff)\b/gi,
  coverage: ['k8s_resources', 'k8s_events', 'k8s_logs'],
  quality: [...GENERIC, 'names_resource'],
}
const PROMETHEUS = {
  name: 'Prometheus',
  words: /\b(?:prometheus|promql|promtool|thanos|mimir)\b/gi,
  coverage: ['prometheus'],
  quality: [...GENERIC, 'names_metric'],
}
const CI = {
  name: 'CI',
  words: /\b(?:gh run|glab ci|workflow[ _]run\w*|github actions|gitlab ci|jenkins|buildkite|circleci)\b/gi,
  coverage: ['ci_logs'],
  quality: GENERIC,
}
const DATABASE = {
  name: 'a database',
  words: /\b(?:postgres(?:ql)?|psql|pg_stat_\w+|mysql|mariadb|innodb|slow[ -]quer(?:y|ies)|explain analyze)\b/gi,
  coverage: ['db_activity'],
  quality: [...GENERIC, 'names_table'],
}
const TIDB = {
  name: 'TiDB',
  words: /\b(?:tidb|tikv|tiflash|top ?sql|decoded_plan)\b/gi,
  coverage: ['metrics', 'topsql_tidb', 'topsql_tikv', 'slowquery', 'decoded_plan', 'logs', 'events'],
  quality: ['has_root_cause', 'has_evidence', 'has_recommendation', 'has_specific_table', 'has_complete_sql'],
}

const SERVER_LISTS = [
  '.mcp.json',
  '.cursor/mcp.json',
  '.vscode/mcp.json',
  '.gemini/settings.json',
  '.codex/config.toml',
  'opencode.json',
]
/** One mention in prose may be an aside. One among the MCP servers is not, so it counts for this many. */
const ENOUGH = 2

/**
 * The domain that these files and folders, and the MCP servers, speak of most. Every diagnosis must read every source, so
 * only one domain is chosen: a pod's crash needs no CI log. Prometheus is read beside Kubernetes or a database.
 */
export function findDomain(root: string, tracked: readonly string[]): Domain {
  const below = (name: string): string[] => filesBelow(path.join(root, name)).map((file) => `${name}/${file}`)
  const names = tracked.flatMap((name) => (statOf(path.join(root, name))?.isDirectory() ? below(name) : name))
  const texts = [...new Set([...names, ...SERVER_LISTS])]
    // The skill that drives replayer has examples of its own.
    .filter((name) => !name.endsWith('replayer/SKILL.md') && /\.(?:md|txt|json|toml|ya?ml|sh|py)$/.test(name))
    .filter((name) => statOf(path.join(root, name))?.isFile())
    .map((name) => ({
      text: String(contentOf(path.join(root, name))),
      weight: SERVER_LISTS.includes(name) ? ENOUGH : 1,
    }))
  const mentions = ({ words }: { words: RegExp }): number =>
    texts.reduce((sum, { text, weight }) => sum + weight * (text.match(words)?.length ?? 0), 0)
  const [top] = [KUBERNETES, TIDB, DATABASE, CI, PROMETHEUS]
    .map((domain) => ({ domain, count: mentions(domain) }))
    .filter(({ count }) => count >= ENOUGH)
    .sort((a, b) => Number(a.domain === PROMETHEUS) - Number(b.domain === PROMETHEUS) || b.count - a.count)
  if (!top) return { coverage: [], quality: GENERIC }
  const metrics = mentions(PROMETHEUS)
  const domain =
    top.domain === DATABASE && mentions(TIDB) >= ENOUGH
      ? TIDB
      : metrics > 2 * top.count && top.domain !== TIDB
        ? PROMETHEUS
        : top.domain
  if (metrics < ENOUGH || (domain !== KUBERNETES && domain !== DATABASE)) return domain
  return { ...domain, name: `${domain.name} with Prometheus`, coverage: [...domain.coverage, ...PROMETHEUS.coverage] }
}
