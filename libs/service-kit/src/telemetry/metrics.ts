import { Counter, Gauge, Histogram, Registry } from 'prom-client';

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
    overloaded: new Counter({
      name: 'penstock_overloaded_calls_total',
      help: 'Calls that were refused because this replica could not serve them soon.',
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
      help: 'Items that wait, by where they do.',
      labelNames: ['service', 'backlog'],
      registers,
    }),
  };
}

export type Metrics = ReturnType<typeof createMetrics>;
