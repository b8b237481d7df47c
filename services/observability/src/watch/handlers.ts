import { fromBinary } from '@bufbuild/protobuf';
import { Code } from '@connectrpc/connect';
import { ApiError, EventSchema, unavailable, WatchService } from '@penstock/api';
import {
  memberService,
  tailEvents,
  type Bus,
  type Directory,
  type ServiceContext,
} from '@penstock/service-kit';
import { cursorAt, placeOf } from './cursor';
import { compileFilter } from './filter';

/** For each organization and replica. Each watch is a consumer on NATS. */
const MOST_WATCHES = 100;
/** How often a watch checks its key, and tells a quiet client how far it has come. */
const BEAT_MS = 2000;

export function watchHandlers({ draining }: ServiceContext, bus: Bus, directory: Directory) {
  const watches = new Map<string, number>();
  const count = (organizationId: string, change: number) => {
    const open = (watches.get(organizationId) ?? 0) + change;
    watches.set(organizationId, open);
    return open;
  };

  return memberService(WatchService, {
    async *watchEvents(request, call) {
      const { organizationId } = call.caller;
      const after = placeOf(request.cursor);
      const pipeline = request.pipeline
        ? await directory.pipeline(call, request.pipeline)
        : undefined;
      const seesRequests = call.caller.permissions.includes('request:read');
      const matches = compileFilter({ ...request, pipelineId: pipeline?.id, seesRequests });
      const isOver = () => call.signal().aborted || draining.aborted;
      try {
        if (count(organizationId, 1) > MOST_WATCHES) {
          const message = `The organization is over its limit of ${MOST_WATCHES} watches.`;
          throw new ApiError(Code.ResourceExhausted, message);
        }
        let beatAt = -Infinity;
        let sentPosition: number | undefined;
        for await (const { payload, ...place } of tailEvents(bus, {
          organizationId,
          after,
          isOver,
        })) {
          const isBeat = performance.now() - beatAt >= BEAT_MS;
          if (isBeat) {
            await call.confirm();
            beatAt = performance.now();
          }
          const event = payload && fromBinary(EventSchema, payload);
          const isWanted = event !== undefined && matches(event);
          if (!isWanted && (!isBeat || place.position === sentPosition)) continue;
          sentPosition = place.position;
          yield { event: isWanted ? event : undefined, cursor: cursorAt(place) };
        }
        call.signal().throwIfAborted();
        throw unavailable('This replica is shutting down.');
      } finally {
        count(organizationId, -1);
      }
    },
  });
}
