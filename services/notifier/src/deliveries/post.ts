import { Code } from '@connectrpc/connect';
import { ApiError, surfaceLabel } from '@penstock/api';
import { printJson } from '@penstock/json';
import {
  traceHeaders,
  type Database,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { v7 as uuid } from 'uuid';
import { PROVIDERS } from '../providers/catalog';
import type { Content } from '../providers/provider';
import type { Courier } from './courier';
import type { NoRoute, Route } from './routing';
import { selectDeliveries, type Delivery } from './store';

/** Past this, a chat's new run cards wait, so that cards cannot bury what people must answer. */
const BUSY_QUEUE = 20;
const FULL_QUEUE = 10_000;

export interface Letter {
  organizationId: string;
  /** A known key edits its delivery, unless the letter's revision is missing or lower. */
  key: string;
  kind: Delivery['kind'];
  /** With no channel, it is only logged. */
  to: Route | NoRoute;
  content: Content;
  /** The bytes of the file that its content names. */
  attachment?: Buffer | undefined;
  revision?: number;
  isLive?: boolean;
  runId?: string | undefined;
  requestId?: string | undefined;
  trace: Trace;
}

/** Queues deliveries for their destinations, and wakes the courier. */
export class Post {
  constructor(
    private readonly context: ServiceContext,
    private readonly deps: { database: Database; courier: Courier },
  ) {}

  /** Gives nothing for a card that its destination has no room for. */
  async put(given: Letter): Promise<Delivery | undefined> {
    const letter = fittedToChannel(given);
    const { organizationId, key, to } = letter;
    const delivery = await this.deps.database.transaction(async (sql) => {
      // The destination is locked before any of its deliveries, here and by the courier.
      if (to.destination) {
        await sql.query(
          `insert into lanes values ($1, true, now()) on conflict (id) do update set has_work = true`,
          [to.destination],
        );
      }
      const find = async () =>
        (
          await selectDeliveries(sql, 'organization_id = $1 and key = $2', [organizationId, key])
        )[0];
      const earlier = await find();
      if (earlier) await edit(sql, earlier, letter);
      else if (await hasRoom(sql, letter)) await this.insert(sql, [letter]);
      return earlier ?? find();
    });
    this.deps.courier.wake();
    return delivery;
  }

  /** Logs letters that have no route, in one statement. A known key is passed over. */
  async log(letters: (Letter & { to: NoRoute })[]): Promise<void> {
    if (letters.length > 0) await this.deps.database.use((sql) => this.insert(sql, letters));
  }

  private async insert(sql: EntityManager, letters: Letter[]): Promise<void> {
    const rows = letters.map((letter) => rowOf(letter, new Date(this.context.clock())));
    const values: unknown[] = [];
    const tuples = rows.map((row) => Object.values(row).map((value) => `$${values.push(value)}`));
    await sql.query(
      `insert into deliveries (${Object.keys(rows[0] ?? {}).join()})
       values ${tuples.map((places) => `(${places.join()})`).join()}
       on conflict do nothing`,
      values,
    );
  }
}

function rowOf(letter: Letter, now: Date) {
  const { surface, channel, destination } = letter.to;
  return {
    id: uuid(),
    organization_id: letter.organizationId,
    key: letter.key,
    kind: letter.kind,
    surface: surface && JSON.stringify(surface),
    channel_id: channel?.id,
    lane: destination,
    status: channel ? 'QUEUED' : 'UNROUTED',
    error: letter.to.channel ? '' : obstacleOf(letter.to),
    content: printJson(letter.content),
    attachment: letter.attachment,
    is_heard: letter.content.about !== undefined,
    revision: letter.revision ?? 0,
    is_live: letter.isLive ?? false,
    run_id: letter.runId || null,
    request_id: letter.requestId,
    trace: JSON.stringify(traceHeaders(letter.trace)),
    created_at: now,
  };
}

/** Only a bot can show buttons in Telegram. */
function fittedToChannel(letter: Letter): Letter {
  if (letter.to.channel?.kind !== 'telegram-account') return letter;
  return { ...letter, content: { ...letter.content, spellsOutButtons: true } };
}

function obstacleOf({ surface, obstacle }: NoRoute): string {
  return (
    obstacle ?? (surface ? `No channel reaches ${surfaceLabel(surface)}` : 'It has no surface')
  );
}

/** A queued delivery keeps its place. One that was sent or has failed goes to the back. */
async function edit(sql: EntityManager, earlier: Delivery, letter: Letter): Promise<void> {
  const { revision, isLive = false } = letter;
  if (revision === undefined || revision < earlier.revision || !earlier.surface) return;
  const content = PROVIDERS[earlier.surface.kind].canEdit
    ? printJson(letter.content)
    : earlier.content;
  const isAnew = earlier.status !== 'QUEUED' && content !== earlier.content;
  await sql.query(
    `update deliveries set content = $2, revision = $3, is_live = $4
       ${isAnew ? `, status = 'QUEUED', failing_since = null, spam_refusals = 0, turn = nextval('turns')` : ''}
     where id = $1`,
    [earlier.id, content, revision, isLive],
  );
}

/** A request's card always has room, since a run waits for it. */
async function hasRoom(sql: EntityManager, { kind, to }: Letter): Promise<boolean> {
  if (!to.destination || kind === 'request' || kind === 'alert') return true;
  const most = kind === 'card' ? BUSY_QUEUE : FULL_QUEUE;
  const past = await sql.query(
    `select from deliveries where lane = $1 and status = 'QUEUED' offset ${most - 1} limit 1`,
    [to.destination],
  );
  if (past.length === 0 || kind === 'card') return past.length === 0;
  const message = `The queue for ${surfaceLabel(to.surface)} has reached its limit of ${most} messages.`;
  throw new ApiError(Code.ResourceExhausted, message, { reason: 'QUEUE_FULL' });
}
