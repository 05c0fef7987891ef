// With the real OpenTelemetry SDK.
import { context, metrics, SpanStatusCode, trace } from '@opentelemetry/api'
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks'
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics'
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base'
import { instrument } from 'mayread/otel'
import { afterEach, expect, test } from 'vitest'
import { ann, coded, mapStore, never, SECRET, world } from '../../support/world.js'

context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable())

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

function sdk() {
  const [exporter, reader] = [new InMemorySpanExporter(), new Reader()]
  return {
    tracerProvider: new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }),
    meterProvider: new MeterProvider({ readers: [reader] }),
    spans: () => exporter.getFinishedSpans(),
    /** The value, or the count, under each set of labels. */
    async points(name) {
      const all = (await reader.collect()).resourceMetrics.scopeMetrics.flatMap((it) => it.metrics)
      const { dataPoints = [] } = all.find((it) => it.descriptor.name === name) ?? {}
      return Object.fromEntries(
        dataPoints.map((it) => [Object.values(it.attributes).join(' '), it.value.count ?? it.value]),
      )
    },
  }
}

function watched(options) {
  const [w, it] = [world({ onDecision: undefined, ...options }), sdk()]
  instrument(w.gate, { tracerProvider: it.tracerProvider, meterProvider: it.meterProvider })
  return Object.assign(w, it)
}

afterEach(() => {
  for (const api of [trace, metrics]) api.disable()
})

test("a request is a span under the app's, with its parts under it, and the app's own under those", async () => {
  const w = watched({ store: mapStore(), secret: SECRET })
  const tracer = w.tracerProvider.getTracer('app')
  w.answerWith(() => tracer.startSpan('model').end() ?? Response.json({ text: 'yes' }))
  await tracer.startActiveSpan('server', (span) => w.ask().finally(() => span.end()))
  const nameOf = (id) => w.spans().find((it) => it.spanContext().spanId === id)?.name
  const edges = new Set(w.spans().map((it) => `${nameOf(it.parentSpanContext?.spanId)} > ${it.name}`))
  expect([...edges].sort()).toEqual([
    'mayread origin > model',
    'mayread request > mayread authorize',
    'mayread request > mayread identify',
    'mayread request > mayread origin',
    'mayread request > mayread store',
    'server > mayread request',
    'undefined > server',
  ])
  await w.ask()
  expect(w.spans().at(-1).attributes).toMatchObject({ 'mayread.outcome': 'hit', 'http.response.status_code': 200 })
})

test('outcomes, answers that are not stored, and each part with its errors are counted', async () => {
  const w = watched({ timeoutMs: 20 })
  await w.hits(ann, ann, ann)
  await w.gate.wrap('secret name', () => 1)(ann, 'q')
  w.authorize = never
  await w.ask()
  w.origin = () => new Response('', { status: 500 })
  await w.ask(ann, { method: 'PUT' })
  expect(await w.points('mayread.requests')).toEqual({
    'miss no_entry false answer': 2,
    'hit released false answer': 2,
    'blocked filter_failed false answer': 1,
    'bypass method false answer': 1,
  })
  expect(await w.points('mayread.answers.not_stored')).toEqual({
    'no_sources answer': 1,
    'filter_failed answer': 1,
    'method answer': 1,
  })
  expect(await w.points('mayread.part.errors')).toEqual({ identify: 0, store: 0, authorize: 2, origin: 2 })
  expect(await w.points('mayread.part.duration')).toMatchObject({ identify: 5, origin: 4, authorize: 6 })
  expect(await w.points('mayread.request.duration')).toEqual({
    'miss answer': 2,
    'hit answer': 2,
    'blocked answer': 1,
    'bypass answer': 1,
  })
})

test('no span holds a person, a document, a path or the message of an error', async () => {
  const w = watched()
  const person = { tenantId: 'secret', principalId: 'secret' }
  w.candidates = w.grants.secret = ['secret']
  for (const _ of [1, 2]) await w.ask(person, { url: 'https://secret.test/secret', body: 'secret' })
  w.authorize = () => Promise.reject(new Error('secret'))
  await w.ask(person)
  expect(w.spans().filter((it) => it.status.code === SpanStatusCode.ERROR)).not.toEqual([])
  expect(JSON.stringify(w.spans().map((it) => [it.name, it.attributes, it.events, it.status]))).not.toContain('secret')
})

test('an SDK that is registered later still gets everything, and a second call does not count twice', async () => {
  const [w, it] = [world(), sdk()]
  for (const _ of [1, 2]) instrument(w.gate)
  await w.ask()
  trace.setGlobalTracerProvider(it.tracerProvider)
  metrics.setGlobalMeterProvider(it.meterProvider)
  await w.ask()
  expect(await it.points('mayread.requests')).toEqual({ 'hit released false answer': 1 })
  expect([it.spans().at(-1).name, w.events.length]).toEqual(['mayread request', 2])
})

test('anything but a gate is refused', () => {
  expect(() => instrument(world().handle)).toThrow(coded('invalid_option', 'createGate'))
})
