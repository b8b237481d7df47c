import { AckPolicy, DeliverPolicy, JetStreamApiCodes } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import { Closers } from '../lifecycle/closers';
import { repeat } from '../lifecycle/repeat';
import type { ServiceContext } from '../server/service';
import { unpackEvents, type PackedEvent } from './batches';
import type { Bus, Session } from './bus';
import { Puller } from './puller';
import {
  hasCode,
  makeRoom,
  OUR_CONSUMERS,
  ourConsumers,
  readStreamRetentionMs,
  removeOldMessages,
  STREAM,
  subjectOf,
} from './stream';

/** One event from the stream. */
export interface Delivery extends PackedEvent {
  subject: string;
}

export interface ConsumerOptions {
  /** Replicas that give the same name share the messages. */
  name: string;
  /** Takes only the events of this type or organization, and none from before `since`. */
  only?: { type?: string; organizationId?: string; since?: Date };
  /** False while there is no point in taking messages. */
  isReady(): boolean;
  /** If this throws, the whole batch comes again. So may one that succeeded, in any order. */
  handle(batch: Delivery[]): Promise<void>;
}

const MOST_UNACKNOWLEDGED = 20_000;
/** What a crashed replica had taken comes again after this long. */
const ACK_WAIT_MS = 5000;
const CHECK_INTERVAL_MS = 5000;

/** Hands the events on the stream to `handle`, in batches, at least once. */
export function consumeEvents(
  context: Pick<ServiceContext, 'name' | 'log' | 'metrics' | 'env'>,
  bus: Bus,
  options: ConsumerOptions,
): Closers {
  const { log, metrics } = context;
  const durable = OUR_CONSUMERS + options.name;
  const loops = new Closers();

  loops.add(
    repeat({ task: 'consume events', log, pauseMs: 100, retryMs: 500 }, async (closing) => {
      const { session } = bus;
      if (session && options.isReady()) {
        await consume(session, durable, options, closing).catch(bus.rethrow);
      }
      return 'later';
    }),
  );

  // The consumer that takes everything looks after the stream.
  if (options.only) return loops;
  const retentionMs = readStreamRetentionMs(context.env);
  loops.add(
    repeat({ task: 'tend the stream', log, pauseMs: 2000 }, async () => {
      const manager = bus.session?.manager;
      if (!manager) return 'later';
      const info = await ensureConsumer(manager, durable, options).catch(bus.rethrow);
      const waiting = info.num_pending + info.num_ack_pending;
      metrics.backlog.set({ service: context.name, backlog: 'stream' }, waiting);
      await makeRoom(manager).catch(bus.rethrow);
      await removeOldMessages(manager, retentionMs).catch(bus.rethrow);
      return 'later';
    }),
  );
  return loops;
}

/**
 * Removes the consumers whose names start with a prefix, but for some. They hold the stream back.
 */
export async function removeConsumers(
  { manager }: Session,
  prefix: string,
  kept: string[],
): Promise<void> {
  for (const consumer of await ourConsumers(manager)) {
    const name = consumer.name.slice(OUR_CONSUMERS.length);
    if (!consumer.name.startsWith(OUR_CONSUMERS + prefix) || kept.includes(name)) continue;
    await manager.consumers.delete(STREAM, consumer.name).catch((error: unknown) => {
      if (!hasCode(error, JetStreamApiCodes.ConsumerNotFound)) throw error;
    });
  }
}

/**
 * NATS 2.10 refuses to add a consumer again with another config, so an existing one is left alone.
 */
async function ensureConsumer(
  manager: Session['manager'],
  name: string,
  { only }: ConsumerOptions,
) {
  try {
    return await manager.consumers.info(STREAM, name);
  } catch (error) {
    if (!hasCode(error, JetStreamApiCodes.ConsumerNotFound)) throw error;
    return manager.consumers.add(STREAM, {
      durable_name: name,
      ...(only && { filter_subject: subjectOf({ organizationId: '*', type: '>', ...only }) }),
      ...(only?.since && {
        deliver_policy: DeliverPolicy.StartTime,
        opt_start_time: only.since.toISOString(),
      }),
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(ACK_WAIT_MS),
      max_ack_pending: MOST_UNACKNOWLEDGED,
    });
  }
}

/** Runs until the connection is lost, a batch fails or the service closes. */
async function consume(
  session: Session,
  durable: string,
  options: ConsumerOptions,
  closing: AbortSignal,
) {
  await ensureConsumer(session.manager, durable, options);
  const puller = new Puller(session.connection, durable);
  const over = AbortSignal.any([closing, session.lost]);
  let checkedAt = performance.now();
  try {
    while (!over.aborted) {
      const batch = await puller.next(over);
      if (batch.length === 0) {
        // Someone may have deleted the consumer.
        if (!over.aborted && performance.now() - checkedAt > CHECK_INTERVAL_MS) {
          await ensureConsumer(session.manager, durable, options);
          checkedAt = performance.now();
        }
        continue;
      }
      await options.handle(
        batch.flatMap(({ subject, data, headers }) =>
          unpackEvents(data, (name) => headers?.get(name) || undefined).map((event) => ({
            subject,
            ...event,
          })),
        ),
      );
      // An empty reply is JetStream's acknowledgement.
      for (const message of batch) message.respond();
    }
  } finally {
    puller.close();
  }
}
