import { permissionDenied, type ApiError, type Permission } from '@penstock/api';
import type { Trace } from '../telemetry/trace';

export interface Member {
  kind: 'member';
  /** As the audit log and a run's `startedBy` show it. */
  actor: string;
  /** Set for a person, and not for a key. */
  email?: string;
  /** Set if a worker calls for one of its runs. */
  runId?: string;
  organizationId: string;
  organizationName: string;
  permissions: readonly string[];
  /** When the key stops working, in milliseconds since 1970. Otherwise `Infinity`. */
  expiresAt: number;
}

export type Caller = Member | { kind: 'operator' | 'service' | 'anyone'; actor: string };

/** One authorized RPC or REST request. */
export interface Call {
  caller: Caller;
  trace: Trace;
  header: (name: string) => string | undefined;
  /** Aborts when the caller goes away or its deadline passes. Made on demand. */
  signal: () => AbortSignal;
  /** What is left of the caller's deadline, if it set one. */
  timeoutMs: () => number | undefined;
  /** Checks the caller's key again. A call that lasts does this every few seconds. */
  confirm: () => Promise<unknown>;
  /** Waits until the call may be at work as one with a large body, or throws if that is not soon. */
  reserve: (bytes: number) => Promise<void>;
  /** Counts so many more requests against the organization's rate. */
  count: (requests: number) => void;
}

export interface MemberCall extends Call {
  caller: Member;
}

export function asMemberCall(call: Call): MemberCall {
  if (isMemberCall(call)) return call;
  throw new TypeError(`A handler for members was reached by the ${call.caller.kind}`);
}

function isMemberCall(call: Call): call is MemberCall {
  return call.caller.kind === 'member';
}

export function requirePermission({ caller }: MemberCall, permission: Permission): void {
  if (!caller.permissions.includes(permission)) throw lacking(permission);
}

/** If the caller may read only the runs that it has started, gives the `startedBy` of those. */
export function soleStarterFor({ caller: { permissions, actor } }: MemberCall): string | undefined {
  const isLimited = permissions.includes('run:read-own') && !permissions.includes('run:read');
  return isLimited ? actor : undefined;
}

export function isHiddenFrom(call: MemberCall, run: { startedBy: string | null }): boolean {
  const starter = soleStarterFor(call);
  return starter !== undefined && run.startedBy !== starter;
}

export function lacking(permission: string): ApiError {
  return permissionDenied(`This needs the permission ${permission}.`);
}
