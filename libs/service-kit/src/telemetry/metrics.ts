import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

const LATENCY_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 30];

/** What a process shows at `/metrics`. No label names an organization or a pipeline. */
export function createMetrics() {
  const registry = new Registry();
  const registers = [registry];
  return {
    registry,
    ready: new Gauge({
      name: 'penstock_ready',
      help: 'Whether this replica can take calls, as /readyz says.',
      labelNames: ['service'],
      registers,
    }),
    calls: new Histogram({
      name: 'penstock_call_duration_seconds',
      help: 'How long RPCs and REST calls took, by their result code.',
      labelNames: ['service', 'call', 'code'],
      buckets: LATENCY_BUCKETS,
      registers,
    }),
    streamFault: new Gauge({
      name: 'penstock_stream_fault',
      help: 'Whether NATS is connected but cannot keep the event stream, by the cause.',
      labelNames: ['service', 'cause'],
      registers,
    }),
    overloaded: new Counter({
      name: 'penstock_overloaded_calls_total',
      help: 'Calls that were refused because this replica could not serve them soon.',
      registers,
    }),
    droppedSpans: new Counter({
      name: 'penstock_spans_dropped_total',
      help: 'Spans that never reached the collector, by the cause.',
      labelNames: ['cause'],
      registers,
    }),
    verdicts: new Counter({
      name: 'penstock_gate_verdicts_total',
      help: 'Answers of the gate.',
      labelNames: ['verdict'],
      registers,
    }),
    runsEnded: new Counter({
      name: 'penstock_durable_runs_ended_total',
      help: 'Durable runs that this replica has ended, by their final status.',
      labelNames: ['status'],
      registers,
    }),
    backlog: new Gauge({
      name: 'penstock_backlog',
      help: 'The items that are waiting in each backlog.',
      labelNames: ['service', 'backlog'],
      registers,
    }),
  };
}

export type Metrics = ReturnType<typeof createMetrics>;

export function lostSpanCounter({ droppedSpans }: Metrics) {
  // Prometheus sees no increase in a series that begins with its first loss.
  for (const cause of ['export_failed', 'queue_full']) droppedSpans.inc({ cause }, 0);
  return (cause: string, spans: number) => droppedSpans.inc({ cause }, spans);
}

/** At prom-client's 10 ms, this timer would be much of what an idle service does. */
const LAG_TIMER_MS = 100;

/** Adds Node's own metrics. */
export function collectProcessMetrics(register: Registry): void {
  collectDefaultMetrics({ register, eventLoopMonitoringPrecision: LAG_TIMER_MS });
  // Node counts the timer's own interval as lag. These are collected after they have been set.
  for (const figure of ['min', 'max', 'mean', 'p50', 'p90', 'p99']) {
    const gauge = register.getSingleMetric(`nodejs_eventloop_lag_${figure}_seconds`);
    if (!(gauge instanceof Gauge)) continue;
    Object.assign(gauge, { collect: () => gauge.dec(LAG_TIMER_MS / 1000) });
  }
}
