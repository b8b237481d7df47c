import { hash } from 'node:crypto';
import { serviceNameOf } from '@penstock/api';
import type { RestateClient } from '@penstock/restate/client';
import { stalledOf } from '@penstock/restate/tables';
import { repeat, type Database, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { Catalog } from '../../../shared/catalog/catalog';
import {
  listDeployments,
  MANIFEST_PATH,
  readEndpointConfig,
  readSuspendAfterMs,
  type Deployment,
} from '../../../shared/restate/endpoint';
import { IS_HELD, LEASE_COLUMNS, type Lease } from './store';

/** How often to check that Restate still has each organization's deployment. */
const AUDIT_MS = 5000;
const MOST_NUDGED = 10_000;

interface RoutingDependencies {
  database: Database;
  catalog: Catalog;
  restate: RestateClient;
  onRouted: () => void;
}

type Task = Lease & { services: string; registered: string | null };

/**
 * Keeps one deployment in Restate for each organization, pointed at its worker. A live run stays
 * with the deployment that it began on, so that one is changed, and never replaced.
 */
export class Routing {
  private readonly loop: Loop;
  private readonly underWay = new Set<Promise<void>>();
  /** The organizations whose last attempt failed, so that a streak is logged once. */
  private readonly failing = new Set<string>();
  private auditedAt = 0;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: RoutingDependencies,
  ) {
    const options = { task: 'tell Restate of workers', log: context.log, pauseMs: 1000 };
    this.loop = repeat(options, () => this.round());
  }

  wake(): void {
    this.loop.wake();
  }

  async close(): Promise<void> {
    await this.loop.close();
    await Promise.all(this.underWay);
  }

  private async round() {
    const { database } = this.deps;
    if (!database.isOpen) return 'later' as const;
    if (performance.now() - this.auditedAt > AUDIT_MS) await this.audit();
    const tasks = await database.query<Task>(
      `with taken as (
         update worker_leases set routing_until = now() + interval '25 s'
         where ${IS_HELD} and url is not null and not is_routed and routing_until < now()
         returning ${LEASE_COLUMNS}, services, registered
       )
       table taken`,
    );
    // A worker that Restate cannot reach takes seconds to fail, and holds up no other.
    for (const task of tasks) {
      const working = this.attempt(task).finally(() => this.underWay.delete(working));
      this.underWay.add(working);
    }
    return this.underWay.size + this.failing.size > 0 ? 'later' : 'idle';
  }

  private async audit(): Promise<void> {
    const { database, restate } = this.deps;
    this.auditedAt = performance.now();
    const leases = await database.query<Lease>(
      `select ${LEASE_COLUMNS} from worker_leases where is_routed and services <> '[]' and ${IS_HELD}`,
    );
    if (leases.length === 0) return;
    const uris = new Set((await listDeployments(restate)).map(({ uri }) => uri));
    const lost = leases.filter((lease) => !uris.has(uriOf(lease)));
    await database.query(
      'update worker_leases set is_routed = false, registered = null where organization_id = any($1)',
      [lost.map(({ organizationId }) => organizationId)],
    );
  }

  private async attempt(task: Task): Promise<void> {
    const { database, onRouted } = this.deps;
    const { organizationId, url, services } = task;
    try {
      if (services !== '[]') await this.route(task);
      await database.query(
        `update worker_leases set routing_until = 'epoch', is_routed = (url = $2 and services = $3)
         where organization_id = $1`,
        [organizationId, url, services],
      );
      this.failing.delete(organizationId);
      onRouted();
      this.wake();
      await this.nudge(task);
    } catch (error) {
      if (!this.failing.has(organizationId)) {
        this.context.log.warn({ err: error, url }, 'Could not point Restate at a worker');
      }
      this.failing.add(organizationId);
      await database
        .query(`update worker_leases set routing_until = 'epoch' where organization_id = $1`, [
          organizationId,
        ])
        .catch(() => {});
    }
  }

  private async route(task: Task): Promise<void> {
    const { database, restate } = this.deps;
    const { env } = this.context;
    const { organizationId } = task;
    const isIts = ({ uri }: Deployment) => uri.endsWith(`/${organizationId}`);
    let deployment = (await listDeployments(restate)).find(isIts);

    const wanted = hash('sha256', `${readSuspendAfterMs(env) === 0} ${task.services}`);
    if (!deployment || task.registered !== wanted) {
      const uri = new URL(
        MANIFEST_PATH + organizationId,
        readEndpointConfig(env).PENSTOCK_ENDPOINT_URL,
      );
      const registered = deployment
        ? await restate.askAdmin<Deployment>('PATCH', `/deployments/${deployment.id}`, {
            uri,
            overwrite: true,
          })
        : await restate.askAdmin<Deployment>('POST', '/deployments', { uri, force: true });
      deployment = { ...registered, uri: uri.href };
      await database.query('update worker_leases set registered = $2 where organization_id = $1', [
        organizationId,
        wanted,
      ]);
    }
    if (deployment.uri === uriOf(task)) return;
    // Without `overwrite`, this takes the address and nothing that the worker says of itself.
    await restate.askAdmin('PATCH', `/deployments/${deployment.id}`, { uri: uriOf(task) });
  }

  /**
   * Runs that Restate could not deliver would otherwise wait out a backoff of up to a minute. A
   * child that it gave up on before any worker saw it is no run yet, so nothing else resumes that.
   */
  private async nudge({ organizationId, servedNames }: Task): Promise<void> {
    const { database, catalog, restate } = this.deps;
    const names = await catalog.codeNames({ organizationId });
    const services = servedNames.map((name) => serviceNameOf(names, name));
    for (const id of await stalledOf(restate, services, MOST_NUDGED)) {
      const paused = await database.query(
        `select from runs
         where organization_id = $1 and invocation_id = $2 and target is not null
           and stage is not null and (status = 'PAUSED' or wish = 'pause')`,
        [organizationId, id],
      );
      if (this.context.draining.aborted) return;
      if (paused.length === 0) await restate.control(id, 'resume');
    }
  }
}

/** The path tells a worker which of its organizations a call is for. */
function uriOf({ url, organizationId }: Lease): string {
  return `${url}/${organizationId}`;
}
