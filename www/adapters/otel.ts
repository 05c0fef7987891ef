import {
  type Context,
  context,
  type MeterProvider,
  metrics,
  type Span,
  SpanStatusCode,
  type TracerProvider,
  trace,
} from '@opentelemetry/api'
import {
  checkOptions,
  type Decision,
  type Gate,
  isGate,
  isResponse,
  type Observer,
  observe,
  type Rule,
  required,
} from '../harness/internal.ts'
import { instrumentsOf, SCOPE } from './otel/instruments.ts'

export interface InstrumentOptions {
  /** Default: the global one. */
  tracerProvider?: TracerProvider | undefined
  /** Default: the global one. */
  meterProvider?: MeterProvider | undefined
}

interface Trace {
  span: Span
  context: Context
  isCounted: boolean
}

/**
 * Gives OpenTelemetry a span for each request to this gate, and its metrics. Every attribute comes from a closed list,
 * so none holds a person, a document or text. That is also why no error's message is recorded.
 */
export function instrument<Env>(gate: Gate<Env>, options: InstrumentOptions = {}): void {
  checkOptions('instrument', { gate }, { gate: required({ test: isGate, expected: 'what createGate gave' }) })
  checkOptions('instrument', options, { tracerProvider: provider('getTracer'), meterProvider: provider('getMeter') })
  // Looked up on each use, as an SDK may be registered after this call.
  const tracer = () => (options.tracerProvider ?? trace).getTracer(SCOPE)
  const instruments = () => instrumentsOf(options.meterProvider ?? metrics.getMeterProvider())

  const observer: Observer<Trace> = {
    begin() {
      const span = tracer().startSpan('mayread request')
      return { span, context: trace.setSpan(context.active(), span), isCounted: false }
    },

    part(part, work, request, client) {
      const parent = request?.context ?? context.active()
      const span = tracer().startSpan(`mayread ${part}`, {}, parent)
      const startedAt = performance.now()
      function end(threwOrGave5xx: boolean): void {
        // A part that obeys its signal fails when the client hangs up, through no fault of its own.
        const failed = threwOrGave5xx && !client.signal?.aborted
        const { partDuration, partErrors } = instruments()
        partDuration.record((performance.now() - startedAt) / 1000, { part })
        // Adding 0 starts the series, so that the first error shows as a rise.
        partErrors.add(Number(failed), { part })
        if (failed) span.setStatus({ code: SpanStatusCode.ERROR })
        span.end()
      }
      const gave = (value: unknown): void => end(isResponse(value) && value.status >= 500)
      try {
        const result = context.with(trace.setSpan(parent, span), work)
        if (result instanceof Promise) result.then(gave, () => end(true))
        else gave(result)
        return result
      } catch (error) {
        end(true)
        throw error
      }
    },

    decided(decision, request) {
      const { level, outcome, reason, shadow, notStored, saved, timings } = decision
      const { requests, answersNotStored, requestDuration, savedDuration, savedTokens } = instruments()
      // A request can have a second decision, when its entry is taken back or it is blocked after an early report. Only
      // a block is counted again, so that no block goes unseen.
      if (!request.isCounted || outcome === 'blocked') requests.add(1, { outcome, reason, shadow, level })
      if (request.isCounted) return
      request.isCounted = true
      if (notStored) answersNotStored.add(1, { reason: notStored, level })
      requestDuration.record(timings.totalMs / 1000, { outcome, level })
      if (saved) savedDuration.add(saved.ms / 1000, { shadow, level })
      if (saved?.inputTokens !== undefined) savedTokens.add(saved.inputTokens, { type: 'input', shadow, level })
      if (saved?.outputTokens !== undefined) savedTokens.add(saved.outputTokens, { type: 'output', shadow, level })
      endRequest(request.span, decision)
    },
  }
  observe(gate, observer)
}

function endRequest(
  span: Span,
  { level, outcome, reason, shadow, stored, notStored, coalesced, status }: Decision,
): void {
  span.setAttributes({
    'mayread.level': level,
    'mayread.outcome': outcome,
    'mayread.reason': reason,
    'mayread.shadow': shadow,
    'mayread.stored': stored,
    'mayread.not_stored': notStored,
    'mayread.coalesced': coalesced,
    'http.response.status_code': status,
  })
  if ((status ?? 0) >= 500 || notStored === 'origin_failed') span.setStatus({ code: SpanStatusCode.ERROR })
  span.end()
}

function provider(method: string): Rule {
  return {
    test: (value) => typeof (value as Record<string, unknown> | null)?.[method] === 'function',
    expected: `a provider with ${method}`,
  }
}
