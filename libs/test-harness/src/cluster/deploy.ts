import { randomUUID } from 'node:crypto';
import type { Tenant } from '../tenant';
import type { Cluster } from './cluster';
import { ofKind, render, renderWith, type Manifest } from './manifests';
import { credentials, tlsSecret } from './secrets';

/** Third parties are on loopback here, which is the one address that the manifests are told of. */
const configMapGenerator = [
  { name: 'penstock', behavior: 'merge', literals: ['PENSTOCK_EGRESS_ALLOW=127.0.0.1'] },
];

/** Applies an overlay, with its secrets. `tls` adds that component to the production overlay. */
export async function deploy(cluster: Cluster, overlay: string, { tls = false } = {}) {
  const password = randomUUID();
  const databaseUrl = `postgres://penstock:${password}@postgres:5432/penstock${tls ? '?sslmode=verify-full' : ''}`;
  const secret = await credentials('--database-url', databaseUrl);
  Object.assign(secret.stringData ?? {}, { POSTGRES_PASSWORD: password });
  const components = tls ? ['components/tls'] : [];
  const manifests = renderWith(`overlays/${overlay}`, { configMapGenerator, components });
  const isProduction = overlay === 'production';

  // There is no object store here.
  for (const container of containersOf(manifests, 'restate')) {
    container.env = container.env?.filter(({ name }) => !name.includes('SNAPSHOTS'));
  }
  await cluster.apply([
    ...manifests,
    ...(isProduction ? managedPostgres(tls) : []),
    secret,
    ...(tls ? [tlsSecret('penstock-internal-tls')] : []),
  ]);
  if (isProduction) await repairNats(cluster);
  const operatorKey = secret.stringData?.PENSTOCK_OPERATOR_KEY;
  return { dev: { url: 'https://localhost', operatorKey }, databaseUrl };
}

/** Applies the worker's template for an organization. Its features are the workspace's. */
export async function deployWorker(cluster: Cluster, tenant: Tenant, env: Record<string, string>) {
  const manifests = render('worker');
  const { apiKey } = await tenant.withKey({ role: 'worker', permissions: ['pipeline:read'] });
  const metadata = { name: 'worker', namespace: manifests.at(-1)?.metadata?.namespace };
  const stringData = { PENSTOCK_API_KEY: apiKey, ...env };
  await cluster.apply([...manifests, { kind: 'Secret', metadata, stringData }]);
}

function containersOf(manifests: Manifest[], name: string) {
  const found = ofKind(manifests, 'StatefulSet').find(({ metadata }) => metadata?.name === name);
  return found?.spec?.template.spec?.containers ?? [];
}

/** The demo's stands in for a managed one. */
function managedPostgres(tls: boolean): Manifest[] {
  const manifests = render('overlays/demo').filter(
    ({ kind, metadata }) => metadata?.name === 'postgres' && kind !== 'NetworkPolicy',
  );
  if (tls) containersOf(manifests, 'postgres')[0]?.args?.push('-c', 'ssl=on');
  return manifests;
}

/** NATS 2.10 now and then founds its cluster without one of its nodes. The manual has the remedy. */
async function repairNats(cluster: Cluster): Promise<void> {
  const reports = cluster.pods('nats').map(async ({ placement }) => {
    const response = await fetch(`http://${placement.address}:8222/jsz`);
    return response.text();
  });
  if ((await Promise.all(reports)).every((report) => /"cluster_size": 3/.test(report))) return;
  for (const pod of cluster.pods('nats')) await cluster.recreate(pod);
}
