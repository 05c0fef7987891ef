import type { RequestListener } from 'node:http'
import { PrometheusExporter } from '@opentelemetry/exporter-prometheus'
import { MeterProvider } from '@opentelemetry/sdk-metrics'
import type { Gate } from 'mayread'
import { instrument } from 'mayread/otel'

/** Prometheus has the unit in a name. A collector adds it, and this exporter does not. */
const VIEWS = [
  { instrumentName: 'mayread.request.duration', name: 'mayread.request.duration.seconds' },
  { instrumentName: 'mayread.part.duration', name: 'mayread.part.duration.seconds' },
  { instrumentName: 'mayread.saved.duration', name: 'mayread.saved.duration.seconds' },
]

/**
 * Serves `/metrics` and `/healthz`. Health ignores Redis and the engine. If it did not, a failure of either would take
 * every replica out of service at once.
 */
export function createAdmin<Env>(gate: Gate<Env>, isHealthy: () => boolean): RequestListener {
  const exporter = new PrometheusExporter({ preventServerStart: true, withoutScopeInfo: true, withoutTargetInfo: true })
  instrument(gate, { meterProvider: new MeterProvider({ readers: [exporter], views: VIEWS }) })

  return (request, response) => {
    const [path] = (request.url ?? '').split('?')
    if (path === '/metrics') return exporter.getMetricsRequestHandler(request, response)
    const [status, text] = path !== '/healthz' ? [404, 'not found'] : isHealthy() ? [200, 'ok'] : [503, 'draining']
    response.writeHead(status, { 'content-type': 'text/plain' }).end(`${text}\n`)
  }
}
