import type { Attributes, Span } from '@opentelemetry/api'
import type { Env } from '../../config/project.ts'
import { messageOf } from '../../system/errors.ts'

/** The attribute that names what each operation is done on. */
const SUBJECTS = { chat: 'gen_ai.request.model', execute_tool: 'gen_ai.tool.name' }

/** Spans of one agent run. They carry names, counts and outcomes, and never a prompt or a tool's output. */
export interface Tracing {
  /** Starts a span under the run's own, and returns the function that ends it. */
  span(operation: keyof typeof SUBJECTS, subject: string): (failed: boolean, more?: Attributes) => void
  end(failed: boolean): Promise<void>
}

const NONE: Tracing = { span: () => () => {}, end: async () => {} }
const PACKAGES = '@opentelemetry/sdk-trace-base @opentelemetry/resources @opentelemetry/exporter-trace-otlp-http'
const warned = new Set<string>()

function warnOnce(message: string): void {
  if (!warned.has(message)) process.stderr.write(`warning: ${message}\n`)
  warned.add(message)
}

/** LOGFIRE_TOKEN goes to Logfire alone, in the region that the token names. */
export function destinationOf(env: Env): { url: string; headers?: Record<string, string> } | undefined {
  const { OTEL_EXPORTER_OTLP_ENDPOINT: base, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: exact, LOGFIRE_TOKEN: token } = env
  const url = exact || (base && `${base.replace(/\/+$/, '')}/v1/traces`)
  if (url) return { url }
  const region = /^pylf_v\d+_eu_/.test(token ?? '') ? 'eu' : 'us'
  return token
    ? { url: `https://logfire-${region}.pydantic.dev/v1/traces`, headers: { authorization: token } }
    : undefined
}

export async function startTracing(env: Env, agent: string, modelProvider: string): Promise<Tracing> {
  const destination = destinationOf(env)
  if (!destination) return NONE
  // The exporter takes its other settings, such as headers, from the process, which .env does not reach.
  for (const [name, value] of Object.entries(env)) if (name.startsWith('OTEL_') && value) process.env[name] ??= value
  const loaded = await Promise.all([
    import('@opentelemetry/sdk-trace-base'),
    import('@opentelemetry/resources'),
    import('@opentelemetry/exporter-trace-otlp-http'),
    import('@opentelemetry/api'),
  ]).catch(() => warnOnce(`no traces are sent. To send them, run: npm install ${PACKAGES}`))
  if (!loaded) return NONE
  const [{ BasicTracerProvider, BatchSpanProcessor }, { resourceFromAttributes }, { OTLPTraceExporter }, api] = loaded
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': env.OTEL_SERVICE_NAME ?? 'vitest-replayer' }),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ ...destination, timeoutMillis: 3000 }))],
  })
  const tracer = provider.getTracer('vitest-replayer')
  const provided = { 'gen_ai.provider.name': modelProvider }
  const root = tracer.startSpan(`invoke_agent ${agent}`, {
    attributes: { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': agent, ...provided },
  })
  const finish = (span: Span, failed: boolean, more: Attributes = {}): void =>
    span
      .setAttributes(more)
      .setStatus({ code: failed ? api.SpanStatusCode.ERROR : api.SpanStatusCode.OK })
      .end()
  return {
    span(operation, subject): ReturnType<Tracing['span']> {
      const attributes = { 'gen_ai.operation.name': operation, [SUBJECTS[operation]]: subject }
      const span = tracer.startSpan(
        `${operation} ${subject}`,
        operation === 'chat'
          ? { kind: api.SpanKind.CLIENT, attributes: { ...attributes, ...provided } }
          : { attributes },
        api.trace.setSpan(api.ROOT_CONTEXT, root),
      )
      return (failed, more) => finish(span, failed, more)
    },
    async end(failed): Promise<void> {
      finish(root, failed)
      await provider.shutdown().catch((error: unknown) => warnOnce(`the traces were not sent: ${messageOf(error)}`))
    },
  }
}
