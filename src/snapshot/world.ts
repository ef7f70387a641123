import fs from 'node:fs'
import path from 'node:path'
import type { Env } from '../config/project.ts'
import { NOT_HELD } from '../recording/snapshot-use.ts'
import { INTERPRETERS, type McpServer, type Toolset, variablesOf } from '../sandbox/toolset.ts'
import { statOf } from '../system/files/walk.ts'
import { findProgram } from '../system/process/programs.ts'
import type { Capture } from './calls/capture.ts'
import { HTTP_CLIENTS } from './calls/commands.ts'
import { FrozenCalls, Turns } from './calls/frozen-calls.ts'
import { openStandIns } from './calls/stand-ins.ts'
import { answerKubernetes, kubeconfigFor } from './kubernetes/api.ts'
import { FrozenCluster } from './kubernetes/frozen-cluster.ts'
import { answerPrometheus } from './prometheus/api.ts'
import { FrozenSamples } from './prometheus/frozen-samples.ts'
import { type Snapshot, timeStamp } from './store.ts'
import { type SnapshotContext, Visit } from './visit.ts'

/** These run for real where there is a frozen cluster for them to read. */
const KUBERNETES_CLIENTS = ['kubectl', 'oc']
/** Each would lead a Kubernetes client past KUBECONFIG. */
const PAST_KUBECONFIG = [
  'KUBERNETES_SERVICE_HOST',
  'KUBERNETES_SERVICE_PORT',
  'KUBERNETES_MASTER',
  'HELM_KUBEAPISERVER',
]

/** The frozen world of one trial or thaw. Closing its visit ends it. */
export interface World {
  tools: Toolset
  visit: Visit
  /** Add each message that the agent is sent. */
  messages: Set<string>
}

export interface Entering {
  /** Makes the calls of `tools` for real, and collects them. */
  capture?: Capture
  /** The variables of an MCP server that is started to be captured. */
  realEnv?: Env
}

/** Each real file that would lead out of the snapshot, by its full path, with the file that is to cover it. */
function masksFor(env: Env, standIns: readonly string[], bin: string, kubeconfig: string): Record<string, string> {
  const listed = (paths = ''): string[] => paths.split(path.delimiter).filter(Boolean)
  const real = (file: string): string[] => (statOf(file)?.isFile() ? [fs.realpathSync(file)] : [])
  const programs = standIns.flatMap((name) =>
    listed(env.PATH)
      .flatMap((folder) => real(path.join(folder, name)))
      // A link to a program of another name, such as busybox or a version manager, serves other programs too.
      .filter((file) => path.basename(file).startsWith(name))
      .map((file) => [file, path.join(bin, name)]),
  )
  return Object.fromEntries([
    ...programs,
    ...listed(env.KUBECONFIG)
      .flatMap(real)
      .map((file) => [file, kubeconfig]),
  ])
}

/** A snapshot that is being served. Any number of trials may be in it at once. With none, it holds nothing yet. */
export class ServedSnapshot {
  readonly #snapshot?: Snapshot
  readonly #context: SnapshotContext
  readonly #cluster?: FrozenCluster
  readonly #samples?: FrozenSamples
  readonly #calls: FrozenCalls

  constructor(snapshot: Snapshot | undefined, context: SnapshotContext) {
    this.#snapshot = snapshot
    this.#context = context
    this.#cluster = FrozenCluster.of(snapshot)
    this.#samples = FrozenSamples.of(snapshot, context.project.env)
    this.#calls = new FrozenCalls(snapshot, context)
  }

  async enter(entering: Entering = {}): Promise<World> {
    const [visit, messages] = [new Visit(this.#context.redact), new Set<string>()]
    try {
      return { tools: await this.#toolsFor(visit, messages, entering), visit, messages }
    } catch (error) {
      await visit.close()
      throw error
    }
  }

  close(): void {
    this.#samples?.close()
  }

  /** Both APIs are served even where the snapshot lacks them, so that what would have reached the real one is a miss. */
  async #serveState(visit: Visit): Promise<Record<'KUBECONFIG' | 'PROMETHEUS_URL', string> & Record<string, string>> {
    const { testCase, project } = this.#context
    const kubernetes = await visit.serve((asked) => answerKubernetes(this.#cluster, asked, visit, testCase))
    const direct = [project.env.no_proxy ?? project.env.NO_PROXY ?? [], '127.0.0.1'].flat().join()
    return {
      REPLAYER_FROZEN_AT: this.#snapshot?.frozenAt ?? timeStamp(),
      KUBECONFIG: visit.write('kubeconfig', kubeconfigFor(kubernetes, this.#cluster)),
      PROMETHEUS_URL: await visit.serve((asked) => answerPrometheus(this.#samples, asked, visit, this.#context)),
      NO_PROXY: direct,
      no_proxy: direct,
    }
  }

  async #toolsFor(visit: Visit, messages: Set<string>, { capture, realEnv = {} }: Entering): Promise<Toolset> {
    const context = this.#context
    const { env: own, settings } = context.project
    const { commands, mcp: servers } = settings.tools
    const state = await this.#serveState(visit)
    const samples = this.#samples && { real: this.#samples.window.url, frozen: state.PROMETHEUS_URL }
    const standIns = commands.filter((name) => !(this.#cluster && KUBERNETES_CLIENTS.includes(name)))
    const { bin, mcp } = await openStandIns(
      { context, visit, messages, capture, samples, calls: this.#calls, turns: new Turns() },
      {
        commands: standIns,
        servers: Object.keys(servers).filter((name) => !servers[name]?.reads),
        realEnv: variablesOf(realEnv, Object.keys(realEnv)),
      },
    )
    for (const [name, { reads, command: [program = '', ...args] = [], env: listed }] of Object.entries(servers)) {
      const env = { ...variablesOf(own, ['PATH', ...(listed ?? [])]), ...state }
      if (reads) mcp[name] = { command: findProgram(program, own) ?? program, args, env } satisfies McpServer
    }
    const covered = standIns.filter((name) => !INTERPRETERS.test(name) && !(samples && HTTP_CLIENTS.includes(name)))
    return {
      commands,
      mcp,
      env: { ...state, REPLAYER_MCP_CONFIG: visit.write('mcp.json', JSON.stringify({ mcpServers: mcp })) },
      path: [bin],
      frozen: {
        folder: visit.folder,
        unset: PAST_KUBECONFIG,
        isCapturing: capture !== undefined,
        masks: capture ? {} : masksFor(own, covered, bin, state.KUBECONFIG),
      },
      briefing: this.#briefing(state.PROMETHEUS_URL),
    }
  }

  #briefing(prometheus: string): string | undefined {
    const [frozenAt, window] = [this.#snapshot?.frozenAt, this.#samples?.window]
    if (!frozenAt) return undefined
    return [
      `Your tools read a snapshot that was frozen at ${frozenAt}. Take that as the present time, whatever the clock says. Nothing can be changed.`,
      `A reply of "${NOT_HELD}" means that the answer was not kept, and says nothing about the system.`,
      this.#cluster &&
        '`kubectl describe` works out ages from the clock, so trust timestamps and `kubectl get` instead.',
      window && `Prometheus is at ${prometheus}, with samples from ${window.start} to ${window.end}.`,
    ]
      .filter(Boolean)
      .join(' ')
  }
}
