import type { Tracer } from '@opentelemetry/api';
import type { ResolveToken } from '../auth/guard';
import type { Environment } from '../config/config';
import { readSettings, type Settings } from '../config/settings';
import type { Schema } from '../database/database';
import type { Closers } from '../lifecycle/closers';
import { FairScheduler } from '../load/scheduler';
import { createLog, type Logger } from '../telemetry/log';
import { createMetrics, lostSpanCounter, type Metrics } from '../telemetry/metrics';
import { loadPropagation, type Propagation } from '../telemetry/propagation';
import type { Spans } from '../telemetry/spans';
import { serviceNameOf, startTracing, type TracingOptions } from '../telemetry/tracing';
import type { HttpRoute } from './rest';
import type { RpcService } from './rpc';

/** What a service is given. */
export interface ServiceContext {
  name: string;
  env: Environment;
  settings: Settings;
  log: Logger;
  tracer: Tracer;
  spans: Spans;
  propagation: Propagation;
  metrics: Metrics;
  /** Milliseconds since 1970. */
  clock: () => number;
  /** Aborts when the process begins to shut down. A call that could last for ever ends then. */
  draining: AbortSignal;
  /** Shares the event loop among organizations. Long work that is no call takes its turns here. */
  scheduler: FairScheduler;
  /** Closed in reverse order, once the last call has been answered. */
  closers: Closers;
}

/** Services in one process share its closers and its metrics. */
export async function createContext(
  name: string,
  env: Environment,
  shared: {
    closers: Closers;
    metrics?: Metrics;
    draining?: AbortSignal;
    scheduler?: FairScheduler;
    /** For a thread, whose own metrics nobody reads. */
    countLost?: TracingOptions['countLost'];
  },
): Promise<ServiceContext> {
  const { closers, metrics = createMetrics(), draining = new AbortController().signal } = shared;
  const { scheduler = new FairScheduler() } = shared;
  const settings = readSettings(env);
  const log = createLog(settings.logLevel).child({ service: `penstock-${name}` });
  const tracing = { env, log, countLost: shared.countLost ?? lostSpanCounter(metrics) };
  const { tracer, spans } = closers.add(await startTracing(serviceNameOf(name, env), tracing));
  return {
    name,
    env,
    settings,
    log,
    tracer,
    spans,
    propagation: await loadPropagation(env, log),
    metrics,
    clock: Date.now,
    draining,
    scheduler,
    closers,
  };
}

/** What a service offers. */
export interface Service {
  rpcs: RpcService[];
  routes?: HttpRoute[];
  resolveToken: ResolveToken;
  /** The service is ready while each of these, named for a dependency, says yes. */
  readiness: Record<string, () => boolean | Promise<boolean>>;
}

export interface ServiceDefinition {
  name: string;
  schema: Schema;
  /** Wires the service at once. Its parts wait for their dependencies in the background. */
  start(context: ServiceContext): Service | Promise<Service>;
}

/** Waits for an organization's turn on the event loop, which it shares with its calls to this service. */
export async function takeTurn(
  { name, scheduler }: Pick<ServiceContext, 'name' | 'scheduler'>,
  organizationId: string,
  laterMs = 0,
): Promise<void> {
  await scheduler.wait(`${name} ${organizationId}`, laterMs);
}
