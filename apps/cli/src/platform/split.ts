import { Child, LOOPBACK, reservePort, type DataFolder } from '@penstock/local-stack';
import type { Closers, Environment } from '@penstock/service-kit';
import { startIngress } from '@penstock/service-kit/server/ingress';

/** Longer than a service takes to finish its calls. */
export const SERVICE_TIMEOUT_MS = 40_000;

/** In the order in which they are needed. They stop in reverse. */
const COMMANDS = {
  'pipeline-registry': ['pipeline-registry'],
  observability: ['observability'],
  hitl: ['hitl'],
  notifier: ['notifier'],
  runner: ['executor', '--role', 'runner'],
  gate: ['executor', '--role', 'gate'],
};

interface SplitOptions {
  port: number;
  env: Environment;
  folder: DataFolder;
  closers: Closers;
}

/**
 * Runs each service as `penstock serve`, behind a proxy that does what a cluster's Ingress would.
 */
export async function startSplit({ port, env, folder, closers }: SplitOptions) {
  const address = async () => `http://${LOOPBACK}:${await reservePort()}`;
  const urls: Record<string, string> & Record<keyof typeof COMMANDS, string> = {
    'pipeline-registry': await address(),
    observability: await address(),
    hitl: await address(),
    notifier: await address(),
    runner: await address(),
    gate: await address(),
  };

  // A watch or a wait ends only when its service does, so the proxy is waited for after them.
  let ingressClosed: Promise<void> | undefined;
  closers.add({ close: () => ingressClosed });

  const started = Object.entries(COMMANDS).map(([name, args]) => {
    const url = urls[name] ?? '';
    const child = new Child(process.execPath, [process.argv[1] ?? '', 'serve', ...args], {
      name,
      pidStore: folder,
      timeoutMs: SERVICE_TIMEOUT_MS,
      env: {
        ...env,
        PENSTOCK_PORT: new URL(url).port,
        PENSTOCK_REGISTRY_URL: urls['pipeline-registry'],
        PENSTOCK_OBSERVABILITY_URL: urls.observability,
        PENSTOCK_HITL_URL: urls.hitl,
        PENSTOCK_NOTIFIER_URL: urls.notifier,
      },
    });
    return { child: closers.add(child), url };
  });
  await Promise.all(started.map(({ child, url }) => child.ready(() => isReady(url))));

  const routes = [
    ['/penstock.registry.', urls['pipeline-registry']],
    ['/penstock.observability.', urls.observability],
    [/^\/(?:console|$)/, urls.observability],
    ['/penstock.hitl.', urls.hitl],
    ['/requests/', urls.hitl],
    ['/penstock.notifier.', urls.notifier],
    ['/channels/', urls.notifier],
    ['/penstock.executor.v1.GateService/', urls.gate],
    ['/api/triggers/', urls.gate],
    ['/penstock.executor.', urls.runner],
    ['/api/', urls.runner],
    ['/', urls.gate],
  ] as const;
  const ingress = await startIngress({ host: LOOPBACK, port }, routes);
  closers.add({
    close() {
      ingressClosed = ingress.close();
    },
  });
  return { urls, children: started.map(({ child }) => child) };
}

export async function isReady(url: string, path = '/readyz'): Promise<boolean> {
  const response = await fetch(url + path, { signal: AbortSignal.timeout(5000) });
  await response.arrayBuffer();
  return response.ok;
}
