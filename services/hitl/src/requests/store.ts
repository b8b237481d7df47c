import { isoOf, notFound, RequestSchema, type Request, type RunOrigin } from '@penstock/api';
import { decode, encode, execute, type Statement, type TraceHeaders } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { validate as isUuid } from 'uuid';
import { nextDeadline } from './timing';

/** What users do not see of a request. Stored rows hold this shape. */
export interface Inside {
  /** The trace that it was opened in, which all that follows continues. */
  trace: TraceHeaders;
  /** Signs its links. */
  linkKey: string;
  run: Omit<RunOrigin, '$typeName'> | undefined;
  surfacesOnly: boolean;
  /** Set if an answer's data has a value that the run redacts. It holds each vote's real data. */
  sealedData?: string | undefined;
  /** Set if it has closed with such data. It is the outcome that the run gets. */
  sealedOutcome?: string | undefined;
}

export interface Stored {
  organizationId: string;
  request: Request;
  inside: Inside;
}

type Row = Omit<Stored, 'request'> & { request: Buffer };

const SELECT = 'select organization_id as "organizationId", request, inside from requests where';

function storedOf(row: Row): Stored {
  return { ...row, request: decode(RequestSchema, row.request) };
}

export async function selectRequests(
  sql: EntityManager,
  condition: string,
  values: unknown[],
): Promise<Stored[]> {
  const rows: Row[] = await sql.query(`${SELECT} ${condition}`, values);
  return rows.map(storedOf);
}

/** For a condition that names one request, and is asked often. */
async function selectOne(sql: EntityManager, condition: string, values: unknown[]) {
  const [row] = await execute<Row>(sql, { text: `${SELECT} ${condition}`, values });
  return row && storedOf(row);
}

export async function getRequest(
  sql: EntityManager,
  { organizationId, id }: { organizationId: string; id: string },
  lock: '' | 'for update' = '',
): Promise<Stored> {
  const stored =
    isUuid(id) &&
    (await selectOne(sql, `id = $1 and organization_id = $2 ${lock}`, [id, organizationId]));
  if (!stored) throw notFound('request', id);
  return stored;
}

/** Takes each request's organization by the request's id, and gives those that are open. */
export function openRequestsAmong(sql: EntityManager, organizationIds: Record<string, string>) {
  return selectRequests(
    sql,
    `(id, organization_id) in (select * from unnest($1::uuid[], $2::uuid[])) and status = 'PENDING'`,
    [Object.keys(organizationIds), Object.values(organizationIds)],
  );
}

export function requestWithKey(sql: EntityManager, organizationId: string, key: string) {
  return selectOne(sql, 'organization_id = $1 and key = $2', [organizationId, key]);
}

/** The statement that inserts or updates a request. Only an insert stores `key`. */
export function savingOf(stored: Stored, key?: string): Statement {
  const { organizationId, request, inside } = stored;
  return {
    text: `insert into requests values ($1, $2, $3, $4, $5, $6, $7, $8, $9)
     on conflict (id) do update set status = $5, due_at = $6, closed_at = $7, request = $8, inside = $9`,
    values: [
      request.id,
      organizationId,
      key,
      request.runId || null,
      request.status,
      nextDeadline(request),
      isoOf(request.closedAt),
      encode(RequestSchema, request),
      JSON.stringify(inside),
    ],
  };
}

/** Until the transaction ends, nothing else is opened or closed under this name. */
export async function lockName(sql: EntityManager, name: string): Promise<void> {
  const text = 'select pg_advisory_xact_lock(hashtextextended($1, 0))';
  await execute(sql, { text, values: [`hitl/${name}`] });
}
