import { failedPrecondition, type Request, type RequestSpec } from '@penstock/api';
import { payloadTooLarge } from '@penstock/service-kit';
import { formatBytes } from '@penstock/validation';
import type { EntityManager } from 'typeorm';

const MIB = 1024 * 1024;
const LARGEST = { page: MIB, input: MIB, state: MIB, event: 64 * 1024, media: 4 * MIB };
const ALL_MEDIA_BYTES = 32 * MIB;
const MOST_MEDIA = 200;
/** A page asks twice a second, so it misses none unless it has been cut off. */
const KEPT_EVENTS = 200;
/** A reply ends with the part that takes it past this size. */
const BATCH_BYTES = 2 * MIB;

export interface Part {
  kind: keyof typeof LARGEST;
  name: string;
  contentType: string;
  content: Uint8Array;
}

export function partOf(kind: Part['kind'], content: string | Uint8Array, name = ''): Part {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  if (bytes.length > LARGEST[kind]) throw payloadTooLarge(`A widget's ${kind}`, LARGEST[kind]);
  return { kind, name, contentType: '', content: bytes };
}

/** Moves a page out of its request, so that lists and cards do not have to load it. */
export function takePage({ widget }: RequestSpec): Part[] {
  if (!widget) return [];
  const { html, inputJson } = widget;
  Object.assign(widget, { html: '', inputJson: '' });
  return [partOf('input', inputJson || 'null'), partOf('page', html)];
}

/** Adds a part to a locked request. It replaces the one of its kind and name, unless it is an event. */
export async function addPart(sql: EntityManager, requestId: string, part: Part): Promise<void> {
  const { kind, name, contentType, content } = part;
  const same = [requestId, kind, name];
  const isSame = 'request_id = $1 and kind = $2 and name = $3';
  if (kind === 'media') await requireRoom(sql, requestId, part);
  if (kind === 'event') {
    const sent: unknown[] = await sql.query(`select from widget_parts where ${isSame}`, same);
    if (sent.length > 0) return;
  }
  await sql.query(
    `with replaced as (delete from widget_parts where ${isSame})
     insert into widget_parts
     select $1, coalesce(max(revision), 0) + 1, $2, $3, $4, $5 from widget_parts where request_id = $1`,
    [...same, contentType, content],
  );
  await sql.query(
    `delete from widget_parts where request_id = $1 and revision in (
       select revision from widget_parts where request_id = $1 and kind = 'event'
       order by revision desc offset ${KEPT_EVENTS})`,
    [requestId],
  );
}

async function requireRoom(sql: EntityManager, requestId: string, { name, content }: Part) {
  const [others]: { count: number; bytes: number }[] = await sql.query(
    `select count(*)::int, coalesce(sum(octet_length(content)), 0)::int as bytes
     from widget_parts where request_id = $1 and kind = 'media' and name <> $2`,
    [requestId, name],
  );
  const { count = 0, bytes = 0 } = others ?? {};
  if (count < MOST_MEDIA && bytes + content.length <= ALL_MEDIA_BYTES) return;
  throw failedPrecondition(
    `A widget holds up to ${MOST_MEDIA} files, of ${formatBytes(ALL_MEDIA_BYTES)} in all.`,
  );
}

/** The next parts in order, and the revision of the last that there is. */
export async function partsAfter(sql: EntityManager, requestId: string, after: number) {
  const parts: (Part & { revision: number; latest: number })[] = await sql.query(
    `select revision, latest, kind, name, content_type as "contentType", content
     from (
       select *, max(revision) over () as latest,
              sum(octet_length(content)) over (order by revision) - octet_length(content) as bytes_before
       from widget_parts where request_id = $1 and revision > $2
     ) as later where bytes_before < ${BATCH_BYTES} order by revision`,
    [requestId, after],
  );
  return { parts, revision: parts[0]?.latest ?? after };
}

/** The input of one of Penstock's own pages, which its latest state replaces. */
export async function engineInputOf(sql: EntityManager, requestId: string) {
  const [latest]: { content: Buffer }[] = await sql.query(
    `select content from widget_parts where request_id = $1 and kind in ('input', 'state')
       and not exists (
         select from widget_parts where request_id = $1 and kind = 'page' and content <> '')
     order by revision desc limit 1`,
    [requestId],
  );
  return latest?.content.toString();
}

/** Puts back what `takePage` took out of a request, as far as that is still stored. */
export async function readPage(sql: EntityManager, { id, spec }: Request) {
  const parts: { kind: string; content: Buffer }[] = await sql.query(
    `select kind, content from widget_parts where request_id = $1 and kind in ('page', 'input')`,
    [id],
  );
  const textOf = (kind: string) => parts.find((part) => part.kind === kind)?.content.toString();
  return { file: spec?.widget?.file, html: textOf('page'), inputJson: textOf('input') };
}

export async function removeParts(sql: EntityManager, requestId: string): Promise<void> {
  await sql.query('delete from widget_parts where request_id = $1', [requestId]);
}
