import type { RequestSummary } from '@penstock/api';
import type { Trace } from '@penstock/service-kit';
import type { Reach } from '../channels/store';
import type { Letter } from '../deliveries/post';
import type { NoRoute } from '../deliveries/routing';

/** An approval request, and the trace of the event that told of it. */
export interface TracedRequest {
  organizationId: string;
  id: string;
  trace: Trace;
}

/** Somebody whom an approval request does not reach. `name` becomes part of the entry's key. */
interface Missed {
  name: string;
  to: NoRoute;
}

/** Such a request is logged once for each owner whom it misses. */
export function isForOwners(spec: { assignees: string[] } | undefined): boolean {
  return spec?.assignees.join() === 'role:owner';
}

export function missedByAll({ statusSurface }: Reach): Missed {
  return { name: 'unrouted', to: { surface: statusSurface } };
}

/** The entry that the log of messages gets for somebody whom a request does not reach. */
export function missedLetter(
  { organizationId, id, trace }: TracedRequest,
  { title, runId }: Pick<RequestSummary, 'title' | 'runId'>,
  { name, to }: Missed,
): Letter & { to: NoRoute } {
  return {
    organizationId,
    key: `request/${id}/${name}`,
    kind: 'request',
    to,
    content: { spans: [{ text: title }] },
    runId,
    requestId: id,
    trace,
  };
}
