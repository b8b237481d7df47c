import { Turn } from '@penstock/api';

/** A replica that has not renewed for this long has stopped serving, or is dead. */
export const LEASE_MS = 5000;

export interface Replica {
  id: string;
  build: string;
  /** Of its build. */
  rank: number;
  url: string;
  isBusy: boolean;
  hasLeft: boolean;
  since: Date;
  seenAt: Date;
}

export interface Standing {
  now: Date;
  lease: { build: string; checker: string | null; isActive: boolean };
  me: Pick<Replica, 'id' | 'build' | 'rank' | 'since'> & { hasServed: boolean };
  others: Replica[];
}

/**
 * The newest build serves. An older one gets the lease only once no newer one has been heard of for
 * a whole lease, so that a replica which restarts in a rolling update takes nothing back.
 */
export function turnOf({ now, lease, me, others }: Standing): Turn {
  const isRecent = (time: Date) => now.getTime() - time.getTime() < LEASE_MS;
  const live = others.filter(({ hasLeft, seenAt }) => !hasLeft && isRecent(seenAt));
  const newer = others.filter(({ rank }) => rank > me.rank);
  const holdsLease = lease.build === me.build;

  if (live.some(({ rank }) => rank > me.rank)) return Turn.STAND_BY;
  if (newer.length > 0 && !holdsLease) {
    if (isRecent(me.since) || newer.some(({ seenAt }) => isRecent(seenAt))) return Turn.STAND_BY;
  }
  const busy = live.filter(({ isBusy }) => isBusy);
  if (busy.some(({ build }) => build !== me.build)) return Turn.WAIT;
  if (holdsLease && lease.isActive && (me.hasServed || busy.length > 0)) return Turn.SERVE;
  return holdsLease && busy.some(({ id }) => id === lease.checker) ? Turn.WAIT : Turn.CHECK;
}
