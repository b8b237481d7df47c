import { randomUUID } from 'node:crypto';
import type { Outbox, Penstock } from 'penstock/client';
import type { Pool } from 'pg';

export interface Draft {
  customer: string;
  items: { sku: string; quantity: number; unitCents: number }[];
}

export interface PlacedOrder {
  id: string;
  attributes: Record<string, string>;
}

export class Rejection extends Error {}

export const CREATE_ORDERS =
  'create table if not exists orders (id uuid primary key, body json not null)';

interface Parts {
  pool: Pool;
  penstock: Penstock;
  outbox: Outbox;
}

/** All that a service does to let Penstock rule on its orders, and carry them on. */
export async function placeOrder(
  { pool, penstock, outbox }: Parts,
  draft: Draft,
  traceparent: string,
): Promise<PlacedOrder> {
  const id = randomUUID();
  const subject = { type: 'order', id };
  const totalCents = draft.items.reduce((sum, item) => sum + item.quantity * item.unitCents, 0);
  const order = { id, ...draft, totalCents, attributes: {} };

  // With no graph on order.pre this passes, as if Penstock were not there.
  const gate = await penstock.gate<{ order: PlacedOrder }>(
    'order.pre',
    { order },
    { subject, traceparent },
  );
  if (!gate.passed) throw new Rejection(gate.reasons.join('; '));
  const saved = { ...order, attributes: gate.output.order.attributes };

  // The order and its event commit together, or neither does.
  const sql = await pool.connect();
  try {
    await sql.query('begin');
    await sql.query('insert into orders values ($1, $2)', [id, saved]);
    const { statusEntries, emittedEvents } = gate;
    const event = {
      type: 'OrderConfirmed',
      payload: { order: saved },
      subject,
      statusEntries,
      emittedEvents,
    };
    await outbox.add(sql, event, { traceparent });
    await sql.query('commit');
    return saved;
  } catch (error) {
    await sql.query('rollback');
    throw error;
  } finally {
    sql.release();
  }
}
