import { givenRows } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { lockNames } from '../../runs/store/locks';

const BATCH_EVENTS = 100;
/** A batch ends with the event that takes it past this size. */
const BATCH_BYTES = 1024 * 1024;

/** An event, under one of the resources that it names. */
export interface Mention {
  organizationId: string;
  resource: string;
  eventId: string;
  type: string;
  source: string;
  author: string;
  resources: string[];
}

/** The events that a step waits for. */
export interface Query {
  organizationId: string;
  resource: string;
  cursor: string;
  until: Date | undefined;
  authors: string[];
  ignoredAuthors: string[];
  runId: string;
  step: number;
}

export const PULL_REQUEST_PREFIX = 'github:pr:';

/** The name that a resource is looked up by. GitHub's names are the same in any case. */
export function filedAs(resource: string): string {
  return resource.startsWith(PULL_REQUEST_PREFIX) ? resource.toLowerCase() : resource;
}

const passes = (author: string, authors: string, ignored: string) =>
  `(${authors} = '{}' or ${author} = any(${authors})) and ${author} <> all(${ignored})`;

const MATCHES = `r.organization_id = $1 and resource = $2 and position > $3
  and created_at <= coalesce($4::timestamptz, 'infinity') and ${passes('author', '$5::text[]', '$6::text[]')}`;

function valuesOf({ organizationId, resource, cursor, until, authors, ignoredAuthors }: Query) {
  return [organizationId, resource, cursor, until, authors, ignoredAuthors];
}

/**
 * A resource's events take their positions under this lock, so they commit in that order, and none
 * can slip in behind a cursor or between a look and a watch.
 */
export async function lockResources(
  sql: EntityManager,
  all: Pick<Mention, 'organizationId' | 'resource'>[],
) {
  await lockNames(
    sql,
    all.map(({ organizationId, resource }) => `${organizationId}/${resource}`),
  );
}

/** Says whether some step was waiting for one of them. */
export async function addMentions(sql: EntityManager, mentions: Mention[], now: Date) {
  await lockResources(sql, mentions);
  const { source, values } = givenRows(mentions, {
    organization_id: ['uuid', (each) => each.organizationId],
    resource: ['text', (each) => each.resource],
    event_id: ['text', (each) => each.eventId],
    source: ['text', (each) => each.source],
    author: ['text', (each) => each.author],
    resources: ['text', (each) => JSON.stringify(each.resources)],
    type: ['text', (each) => each.type],
  });
  const due: unknown[] = await sql.query(
    `with added as (
       insert into resource_events (organization_id, resource, event_id, source, author, resources, created_at)
       select organization_id, resource, event_id, source, author,
              array(select json_array_elements_text(resources::json)), $8
       from ${source}
     ), due as (
       update watches w set is_due = true from ${source}
       where w.organization_id = given.organization_id and w.resource = given.resource
         and ${passes('given.author', 'w.authors', 'w.ignored_authors')}
         and (w.types = '{}' or given.type = any(w.types))
       returning 1
     )
     select from due limit 1`,
    [...values, now],
  );
  return due.length > 0;
}

/** The place before the first event since a time or, without one, after the last so far. */
export async function cursorAt(
  sql: EntityManager,
  organizationId: string,
  resource: string,
  since: Date | undefined,
): Promise<string> {
  const its = 'from resource_events where organization_id = $1 and resource = $2';
  const [row]: { cursor: string }[] = await sql.query(
    `select coalesce(
       case when $3::timestamptz is not null then (select min(position) - 1 ${its} and created_at >= $3) end,
       (select max(position) ${its}), 0) as cursor`,
    [organizationId, resource, since],
  );
  return row?.cursor ?? '0';
}

/** Says that an event is there already, or else leaves a watch for the next. */
export async function watchResource(sql: EntityManager, query: Query): Promise<boolean> {
  const { runId, step, organizationId, resource, authors, ignoredAuthors } = query;
  await lockResources(sql, [query]);
  const found: unknown[] = await sql.query(
    `select from resource_events r where ${MATCHES} limit 1`,
    valuesOf(query),
  );
  if (found.length > 0) return true;
  await sql.query(
    `insert into watches values ($1, $2, $3, $4, $5, $6)
     on conflict (run_id, step) do update set resource = $4, authors = $5, ignored_authors = $6`,
    [runId, step, organizationId, resource, authors, ignoredAuthors],
  );
  return false;
}

type EventRow = Pick<Mention, 'eventId' | 'source' | 'author' | 'resources'> & {
  position: string;
  name: string;
  payload: string;
  createdAt: Date;
};

/** Gives the next batch and the cursor after it, and ends the step's watch. */
export async function readEvents(sql: EntityManager, query: Query) {
  await sql.query('delete from watches where run_id = $1 and step = $2', [query.runId, query.step]);
  const rows: EventRow[] = await sql.query(
    `select position, event_id as "eventId", source, author, resources, created_at as "createdAt",
            type as name, payload
     from (
       select r.*, type, payload,
              sum(octet_length(payload)) over (order by position) - octet_length(payload) as bytes_before
       from resource_events r join events e on e.organization_id = r.organization_id and e.id = event_id
       where ${MATCHES} order by position limit ${BATCH_EVENTS}
     ) as next where bytes_before < ${BATCH_BYTES} order by position`,
    valuesOf(query),
  );
  const events = rows.map(({ eventId, source, name, payload, resources, author, createdAt }) => ({
    eventId,
    source,
    name,
    payload,
    resources,
    author: author || null,
    createdAt: createdAt.toISOString(),
  }));
  return { events, cursor: rows.at(-1)?.position ?? query.cursor };
}
