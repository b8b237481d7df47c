import { SpanKind } from '@opentelemetry/api';
import {
  childTrace,
  errorTypeOf,
  markFailed,
  traceFrom,
  type Database,
  type Queue,
  type ServiceContext,
} from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { ChannelStore } from '../channels/store';
import { PROVIDERS } from '../providers/catalog';
import { Fault } from '../providers/fault';
import { addressOf, type Sending } from '../providers/provider';
import type { Wire } from '../providers/wire';
import type { TelegramAccounts } from '../telegram-account/accounts';
import { attachmentOf, nextPart, selectDeliveries, type Delivery } from './store';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 5 * 60_000;
const GIVE_UP_MS = 86_400_000;

export interface DeliveryDependencies {
  database: Database;
  channels: ChannelStore;
  wire: Wire;
  accounts: TelegramAccounts;
  /** Gets a job for each request's card that has failed for good. */
  refusedCards: Queue;
}

type Part = NonNullable<ReturnType<typeof nextPart>>;

type Result = Fault | (Part & { ref: string }) | undefined;

/** Makes one call for the first delivery of a leased destination, and lets the destination go. */
export async function serveDestination(
  context: ServiceContext,
  deps: DeliveryDependencies,
  { destination, holder }: { destination: string; holder: string },
): Promise<void> {
  const { database } = deps;
  const waiting = `lane = $1 and status = 'QUEUED'`;
  const [first] = await database.use((sql) =>
    selectDeliveries(sql, `${waiting} order by turn limit 1`, [destination]),
  );
  const result = first && (await attempt(context, deps, first));

  await database.transaction(async (sql) => {
    await sql.query('select from lanes where id = $1 for update', [destination]);
    const restMs = first ? await settle(sql, first, result, new Date(context.clock())) : 0;
    if (first && result instanceof Fault) await noteIfRefused(sql, deps.refusedCards, first);
    await sql.query(
      `update lanes set holder = null, due_at = clock_timestamp() + $3 * interval '1 ms',
         has_work = exists (select from deliveries where ${waiting})
       where id = $1 and holder = $2`,
      [destination, holder, restMs],
    );
  });
}

async function attempt(
  { tracer, propagation }: ServiceContext,
  deps: DeliveryDependencies,
  delivery: Delivery,
) {
  const { id, key, surface, refs, runId } = delivery;
  const part = nextPart(delivery);
  if (!part || !surface) return undefined;
  const channel = await deps.channels.open(delivery.channelId ?? '');
  const isAccount = channel?.kind === 'telegram-account';
  if (!channel || (isAccount ? 'telegram' : channel.kind) !== surface.kind) {
    return Fault.refusal('Its channel has been deleted');
  }

  const provider = isAccount
    ? { send: (sending: Sending) => deps.accounts.send(sending, delivery) }
    : await PROVIDERS[surface.kind].load();
  const ref = refs[part.index];
  const { fileName } = part.content;
  const file = fileName
    ? await deps.database.use((sql) => attachmentOf(sql, id, fileName))
    : undefined;
  const parent = traceFrom((name) => delivery.trace[name]);
  const span = tracer.startSpan(
    `${ref ? 'edit' : 'send'} ${surface.kind}`,
    {
      kind: SpanKind.CLIENT,
      attributes: {
        'penstock.organization.id': delivery.organizationId,
        'penstock.delivery.id': id,
        'penstock.run.id': runId ?? undefined,
      },
    },
    parent,
  );
  try {
    const sending = {
      channel,
      wire: deps.wire,
      address: addressOf(surface),
      key,
      partId: `${id}/${part.index}`,
      createdAt: delivery.createdAt,
      ref,
      file,
      after: refs[part.index - 1],
    };
    const traced = {
      content: part.content,
      traceHeaders: propagation.inject(childTrace(span, parent)),
    };
    return { ...part, ref: await provider.send({ ...sending, ...traced }) };
  } catch (error) {
    markFailed(span, errorTypeOf(error));
    return Fault.ofError(error);
  } finally {
    span.end();
  }
}

/** Stores what an attempt has come to, and says how long its destination is to rest. */
async function settle(sql: EntityManager, tried: Delivery, result: Result, now: Date) {
  const { surface } = tried;
  const paceMs = result && surface ? PROVIDERS[surface.kind].paceMs(addressOf(surface)) : 0;
  // It may have been edited or erased meanwhile. The provider has counted the call either way.
  const [delivery] = await selectDeliveries(sql, 'id = $1', [tried.id]);
  if (!delivery?.surface) return paceMs;
  if (result instanceof Fault) return Math.max(paceMs, await fail(sql, delivery, result, now));

  if (result) {
    delivery.refs[result.index] = result.ref;
    delivery.hashes[result.index] = result.shows;
  }
  await sql.query(
    `update deliveries set refs = $2, hashes = $3, status = $4, attempts = attempts + $5, sent_at = $6,
       error = '', failing_since = null, spam_refusals = 0
       ${delivery.content === tried.content ? '' : `, turn = nextval('turns')`}
     where id = $1`,
    [
      tried.id,
      delivery.refs,
      delivery.hashes,
      nextPart(delivery) ? 'QUEUED' : 'SENT',
      result ? 1 : 0,
      now,
    ],
  );
  return paceMs;
}

async function noteIfRefused(sql: EntityManager, queue: Queue, { id, requestId }: Delivery) {
  const [refused] = requestId
    ? await selectDeliveries(sql, `id = $1 and status = 'FAILED'`, [id])
    : [];
  if (!refused || !requestId) return;
  const headers = { ...refused.trace, organizationId: refused.organizationId, requestId };
  await queue.add(sql, [{ headers, payload: new Uint8Array() }]);
}

/** Each pause is as long as the failing has lasted, so they double. */
async function fail(sql: EntityManager, delivery: Delivery, fault: Fault, now: Date) {
  if (fault.isPostponement) {
    await sql.query('update deliveries set error = $2, failing_since = null where id = $1', [
      delivery.id,
      fault.message,
    ]);
    return 0;
  }
  const since = delivery.failingSince ?? now;
  const failingMs = now.getTime() - since.getTime();
  const goesOn = fault.isRetryable && failingMs < GIVE_UP_MS;
  await sql.query(
    'update deliveries set status = $2, error = $3, failing_since = $4, attempts = attempts + 1 where id = $1',
    [delivery.id, goesOn ? 'QUEUED' : 'FAILED', fault.message, since],
  );
  if (fault.waitMs === undefined) {
    return goesOn ? Math.min(FIRST_RETRY_MS + failingMs, LONGEST_RETRY_MS) : 0;
  }
  await sql.query(
    `update channels set limited_until = greatest(limited_until, $3),
       limited_since = case when limited_until > $2 then limited_since else $2 end
     where id = $1`,
    [delivery.channelId, now, new Date(now.getTime() + fault.waitMs)],
  );
  return Math.max(fault.waitMs, 100);
}
