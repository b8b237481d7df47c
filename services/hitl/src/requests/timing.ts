import { timestampMs } from '@bufbuild/protobuf/wkt';
import { specOf, type Request } from '@penstock/api';

/** When each thing that is still to happen to a request is due. `Infinity` is never. */
export function deadlinesOf(request: Request) {
  const { createdAt, expiresAt, remindedAt, escalatedAt } = request;
  const { remindAfterMs, escalate } = specOf(request);
  const after = (ms: number | undefined) =>
    createdAt && ms !== undefined ? timestampMs(createdAt) + Math.ceil(ms) : Infinity;
  return {
    remind: remindedAt ? Infinity : after(remindAfterMs),
    escalate: escalatedAt ? Infinity : after(escalate?.afterMs),
    expire: expiresAt ? timestampMs(expiresAt) : Infinity,
  };
}

export function nextDeadline(request: Request): Date | null {
  const next = Math.min(...Object.values(deadlinesOf(request)));
  return request.status === 'PENDING' && next < Infinity ? new Date(next) : null;
}
