import { setMaxListeners } from 'node:events';
import { Guard } from '../auth/guard';
import type { Environment } from '../config/config';
import { readSettings } from '../config/settings';
import { Closers } from '../lifecycle/closers';
import { LoadControl } from '../load/load-control';
import { createLog } from '../telemetry/log';
import { collectProcessMetrics, createMetrics } from '../telemetry/metrics';
import { logDiagnostics } from '../telemetry/span-losses';
import { Certificate } from './certificate';
import { Edge } from './edge';
import { Readiness } from './health';
import { listen, type ListenOptions } from './listener';
import { createRouter } from './router';
import { tuneRuntime } from './runtime';
import { createContext, type ServiceDefinition } from './service';
import { Shedding } from './shedding';

export interface Host {
  port: number;
  /** Turns unready, finishes the calls under way, closes each service and flushes its spans. */
  close(): Promise<void>;
}

/**
 * Runs services behind one port: a single one in a cluster, or all of them on a laptop. It listens
 * at once, and is unready until their dependencies answer.
 */
export async function hostServices(
  definitions: ServiceDefinition[],
  env: Environment,
): Promise<Host> {
  tuneRuntime();
  const settings = readSettings(env);
  const log = createLog(settings.logLevel);
  logDiagnostics(env, log);
  const certificate = Certificate.of(env, log);
  const metrics = createMetrics();
  collectProcessMetrics(metrics.registry);
  const control = new LoadControl();
  const shedding = new Shedding(control, metrics);
  const closers = new Closers();
  const shutdown = new AbortController();
  setMaxListeners(0, shutdown.signal);

  try {
    const served = [];
    for (const definition of definitions) {
      const { name } = definition;
      const context = await createContext(name, env, {
        closers,
        metrics,
        draining: shutdown.signal,
        scheduler: control.scheduler,
      });
      const service = await definition.start(context);
      served.push({
        name,
        service,
        edge: new Edge(context, new Guard(context, service.resolveToken), { control, shedding }),
      });
    }

    const readiness = new Readiness(new Map(served.map(({ name, service }) => [name, service])));
    const router = createRouter({ served, readiness, metrics, limits: settings.limits, log });
    const listening: ListenOptions = {
      ...settings,
      certificate,
      onConnection: () => control.scheduler.noteConnection(),
      refusalOf: (path, headers) => shedding.refusalOf(path, headers),
    };
    const { port } = closers.add(await listen(listening, router));
    closers.add(readiness);
    closers.add({ close: () => shutdown.abort() });
    log.info({ port }, `Serving ${definitions.map(({ name }) => name).join(', ')}`);
    return { port, close: () => closers.close() };
  } catch (error) {
    await closers.close();
    throw error;
  }
}
