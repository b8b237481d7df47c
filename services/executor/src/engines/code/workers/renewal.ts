import { fields, permissionDenied, Turn, type RenewLeaseRequest } from '@penstock/api';
import { checked, type EgressPolicy } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { lockLease, rankOf, replicasOf, saveLease, saveReplica, type Lease } from './store';
import { LEASE_MS, turnOf, type Replica } from './turns';

/** Restate is pointed at another replica once this one has missed two renewals. */
const SILENCE_MS = 2500;

/** After this long with no worker, the runs may be a backup's, and a build is checked again. */
const ABSENCE_MS = 60_000;

const renewalRule = z.object({
  replica: fields.line(100).min(1),
  build: fields.line(100).min(1),
  url: z
    .url({ protocol: /^https?$/, abort: true })
    .max(300)
    .refine((url) => new URL(url).origin === url, 'This must be an origin, with no path.'),
});

/** Records that a worker's replica is alive. Gives what it is to do next, and the updated lease. */
export async function renewLease(
  sql: EntityManager,
  organizationId: string,
  request: RenewLeaseRequest,
  networks: EgressPolicy,
): Promise<{ turn: Turn; lease: Lease }> {
  const { replica: id, build, url } = checked(renewalRule, request);
  if (!networks.lists(new URL(url))) {
    throw permissionDenied(
      `A worker may not be at ${url}. The operator lists the addresses of workers in PENSTOCK_WORKER_NETWORKS.`,
    );
  }
  const { now, ...before } = await lockLease(sql, organizationId);
  const { rank } = await rankOf(sql, organizationId, build, { promoted: request.reloaded });
  const replicas = await replicasOf(sql, organizationId);
  const others = replicas.filter((each) => each.id !== id);
  const ageOf = ({ seenAt }: Replica) => now.getTime() - seenAt.getTime();
  if (replicas.every((each) => ageOf(each) > ABSENCE_MS)) before.isActive = false;

  const former = replicas.find((each) => each.id === id && !each.hasLeft && ageOf(each) < LEASE_MS);
  // Its activation may have overtaken this call.
  const hasServed = request.hasServed || (request.serving && before.checker === id);
  const me = { id, build, rank, since: former?.since ?? now, hasServed };
  const turn = request.leaving ? Turn.STAND_BY : turnOf({ now, lease: before, me, others });
  const isBusy = request.serving || turn === Turn.SERVE || turn === Turn.CHECK;
  const replica = { ...me, url, isBusy, hasLeft: request.leaving, seenAt: now };
  await saveReplica(sql, organizationId, replica);

  const lease = { ...before };
  if (turn === Turn.CHECK) Object.assign(lease, { build, checker: id, isActive: false });
  const serving = [...others, replica].filter(
    (each) => each.isBusy && !each.hasLeft && each.build === lease.build,
  );
  const isAnswering = serving.some((each) => each.url === lease.url && ageOf(each) < SILENCE_MS);
  if (turn === Turn.SERVE && !isAnswering) Object.assign(lease, { url, isRouted: false });
  const servingUntil = Math.max(0, ...serving.map(({ seenAt }) => seenAt.getTime() + LEASE_MS));
  await saveLease(sql, lease, new Date(servingUntil));
  return { turn, lease };
}
