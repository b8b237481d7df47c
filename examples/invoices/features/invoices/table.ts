import type { RunRef } from 'penstock/sdk';
import pg from 'pg';

// Each function here is one statement, for use inside a step. Each can be repeated after a crash.

export interface Invoice {
  id: string;
  /** As text, which keeps every digit. */
  amount: string;
  status: 'new' | 'approved' | 'rejected' | 'paid' | 'filed';
}

/** The columns of each stage: what it has found out, and the run that has done it. */
const COLUMNS = {
  check: ['is_approved', 'checked_by'],
  pay: ['payment_id', 'paid_by'],
  file: ['archive_id', 'filed_by'],
} as const;

export type Stage = keyof typeof COLUMNS;

/** Longer than a stage takes, and than a worker takes to be replaced. */
const LEASE = `now() + interval '10 minutes'`;

const pool = new pg.Pool({
  connectionString: process.env.INVOICES_DATABASE_URL,
  allowExitOnIdle: true,
});
// The next query reports a lost connection, and its step is tried again.
pool.on('error', () => {});

export async function add(invoices: Pick<Invoice, 'id' | 'amount'>[], run: RunRef): Promise<void> {
  await pool.query(
    `insert into invoices (id, amount, received_by)
     select id, amount, $3 from unnest($1::text[], $2::numeric[]) as given (id, amount)
     on conflict do nothing`,
    [invoices.map(({ id }) => id), invoices.map(({ amount }) => amount), run],
  );
}

/** Leases the invoices that have waited longest. A step that is repeated gets those that it had. */
export async function claim(most: number, { runId }: RunRef): Promise<Invoice[]> {
  const { rows } = await pool.query<Invoice>(
    `with own as (
       select id from invoices
       where status not in ('filed', 'rejected') and lease_until > now() and lease_run_id = $1
     ), free as (
       select id from invoices
       where status not in ('filed', 'rejected') and lease_until < now() and not exists (table own)
       order by lease_until, id limit $2 for update skip locked
     )
     update invoices set lease_run_id = $1, lease_until = ${LEASE}
     where id in (table own union table free) returning id, amount, status`,
    [runId, most],
  );
  return rows;
}

/** Says false to a run that has lost the lease. */
export async function renew(id: string, { runId }: RunRef): Promise<boolean> {
  const text = `update invoices set lease_until = ${LEASE} where id = $1 and lease_run_id = $2`;
  return (await pool.query(text, [id, runId])).rowCount === 1;
}

/** Stores what a stage has done, and gives the new status. A run that has lost the lease gets null. */
export async function record(id: string, stage: Stage, fact: unknown, run: RunRef) {
  const [column, by] = COLUMNS[stage];
  const { rows } = await pool.query<Invoice>(
    `update invoices set ${column} = $3, ${by} = $4, last_error = null
     where id = $1 and lease_run_id = $2 returning status`,
    [id, run.runId, fact, run],
  );
  return rows[0]?.status ?? null;
}

/** The invoice keeps its lease, so it is tried again only once that has run out. */
export async function recordError(id: string, error: string, { runId }: RunRef): Promise<void> {
  const text = 'update invoices set last_error = $3 where id = $1 and lease_run_id = $2';
  await pool.query(text, [id, runId, error]);
}

export async function statusesOf(ids: string[]): Promise<Record<string, Invoice['status']>> {
  const { rows } = await pool.query<Invoice>('select id, status from invoices where id = any($1)', [
    ids,
  ]);
  return Object.fromEntries(rows.map(({ id, status }) => [id, status]));
}
