import { Code } from '@connectrpc/connect';
import { ApiError, unavailable, WatchService } from '@penstock/api';
import {
  memberService,
  soleStarterFor,
  Tails,
  takeTurn,
  type Bus,
  type Database,
  type Directory,
  type ServiceContext,
} from '@penstock/service-kit';
import { cursorAt, placeOf } from './cursor';
import { compileFilter } from './filter';
import { ownRunsFilter } from './own-runs';

/** The limit for each organization on one replica. */
const MOST_WATCHES = 100;
/** How often a watch checks its key, and tells a quiet client how far it has come. */
const BEAT_MS = 2000;
/** After this many, a watch lets other organizations' calls, and history, have their turn. */
const EVENTS_PER_TURN = 16;

interface WatchDependencies {
  bus: Bus;
  database: Database;
  directory: Directory;
}

export function watchHandlers(
  context: ServiceContext,
  { bus, database, directory }: WatchDependencies,
) {
  const tails = new Tails(bus);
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
      const { types, matches } = compileFilter({
        ...request,
        pipelineId: pipeline?.id,
        seesRequests,
      });
      const isOwn = soleStarterFor(call) && ownRunsFilter(database, call);
      const over = new AbortController();
      const end = () => over.abort();
      for (const signal of [call.signal(), context.draining]) {
        if (signal.aborted) end();
        signal.addEventListener('abort', end, { signal: over.signal });
      }
      try {
        if (count(organizationId, 1) > MOST_WATCHES) {
          const message = `The organization is over its limit of ${MOST_WATCHES} watches.`;
          throw new ApiError(Code.ResourceExhausted, message);
        }
        let beatAt = -Infinity;
        let sentPosition: number | undefined;
        let sent = 0;
        const tail = tails.follow({ organizationId, types, after, over: over.signal });
        for await (const entries of tail) {
          for (const { event, ...place } of entries) {
            const isBeat = performance.now() - beatAt >= BEAT_MS;
            if (isBeat) {
              await call.confirm();
              beatAt = performance.now();
            }
            const isWanted =
              event !== undefined && matches(event) && (!isOwn || (await isOwn(event)));
            if (!isWanted && (!isBeat || place.position === sentPosition)) continue;
            sentPosition = place.position;
            if (++sent % EVENTS_PER_TURN === 0) await takeTurn(context, organizationId);
            yield { event: isWanted ? event : undefined, cursor: cursorAt(place) };
          }
        }
        call.signal().throwIfAborted();
        throw unavailable('This replica is shutting down.');
      } finally {
        end();
        count(organizationId, -1);
      }
    },
  });
}
