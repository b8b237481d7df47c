import { hash } from 'node:crypto';
import type { SurfaceDocument } from '@penstock/graph';
import { parseOwnJson, printJson } from '@penstock/json';
import type { TraceHeaders } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { PROVIDERS } from '../providers/catalog';
import type { Button, Content } from '../providers/provider';
import { lines, plainText, type Span } from '../text/spans';
import { splitSpans } from '../text/split';

export const DELIVERY_STATUSES = ['QUEUED', 'SENT', 'FAILED', 'UNROUTED'] as const;

export interface Delivery {
  id: string;
  organizationId: string;
  key: string;
  kind: 'message' | 'request' | 'card' | 'alert';
  surface: SurfaceDocument | null;
  channelId: string | null;
  destination: string | null;
  status: (typeof DELIVERY_STATUSES)[number];
  /** A `Content`. */
  content: string;
  revision: number;
  refs: string[];
  hashes: string[];
  attempts: number;
  failingSince: Date | null;
  /** How many times in a row it has met PEER_FLOOD, and @SpamBot has then found no limit. */
  spamRefusals: number;
  error: string;
  runId: string | null;
  requestId: string | null;
  trace: TraceHeaders;
  createdAt: Date;
  sentAt: Date | null;
}

export function selectDeliveries(
  sql: EntityManager,
  condition: string,
  values: unknown[],
): Promise<Delivery[]> {
  return sql.query(
    `select id, organization_id as "organizationId", key, kind, surface, channel_id as "channelId",
       lane as destination, status, content, revision, refs, hashes, attempts, failing_since as "failingSince",
       error, run_id as "runId", request_id as "requestId", trace, created_at as "createdAt",
       sent_at as "sentAt", spam_refusals as "spamRefusals"
     from deliveries where ${condition}`,
    values,
  );
}

export async function attachmentOf(sql: EntityManager, id: string, name: string) {
  const [row]: { bytes: Buffer }[] = await sql.query(
    'select attachment as bytes from deliveries where id = $1',
    [id],
  );
  return row && { name, bytes: row.bytes };
}

export function contentOf({ content }: Delivery): Content {
  return parseOwnJson(content);
}

/**
 * The first part that the provider does not show as it should be. Sending and editing are the
 * same work, and a delivery is done when there is no such part.
 */
export function nextPart(delivery: Delivery) {
  const { surface, refs, hashes } = delivery;
  if (!surface) return undefined;
  const { spans: whole, buttons, fileName, ...rest } = shownIn(surface.kind, contentOf(delivery));
  const { longestText, longestCaption = 0, canEdit } = PROVIDERS[surface.kind];
  const pieces = splitSpans(whole, longestText);
  const parts: Content[] = pieces.map((spans, index) => ({
    ...rest,
    spans,
    ...(index === pieces.length - 1 && buttons && { buttons }),
  }));
  // In a chat, a file is a message of its own, unless the text can be its caption.
  const { thread, isVoice } = rest;
  const isCaption = isVoice && pieces.length === 1 && plainText(whole).length <= longestCaption;
  if (fileName && canEdit && !isCaption) {
    parts.push({ ...(thread && { thread }), ...(isVoice && { isVoice }), spans: [] });
  }
  if (fileName) Object.assign(parts.at(-1) ?? {}, { fileName });

  for (let index = 0; index < Math.max(parts.length, refs.length); index++) {
    // A message that has shrunk leaves a part over, which cannot be empty.
    const content = parts[index] ?? { ...rest, spans: [{ text: '…' }] };
    const shows = hash('sha256', printJson(content), 'base64url').slice(0, 16);
    if (shows !== hashes[index]) return { index, content, shows };
  }
  return undefined;
}

/** Telegram refuses a whole message for a button to a host such as `localhost`, and drops a link to one. */
function shownIn(
  kind: SurfaceDocument['kind'],
  { privateLink: href, ...content }: Content,
): Content {
  const isRefused = (url: string) =>
    kind === 'telegram' &&
    url.startsWith('http') &&
    /^[^.]*$|\.localhost$/.test(URL.parse(url)?.hostname ?? '');
  const isLocal = (button: Button): button is Button & { url: string } =>
    'url' in button && (content.spellsOutButtons || isRefused(button.url));
  const spelledOut = (span: Span): Span =>
    span.href && isRefused(span.href)
      ? { text: span.text === span.href ? span.href : `${span.text} (${span.href})` }
      : span;

  const rows = content.buttons ?? [];
  const below = [
    ...rows
      .flat()
      .filter(isLocal)
      .map(({ text, url }) => `${text}: ${url}`),
    ...(href ? [{ text: kind === 'email' ? 'Open the request' : href, href }] : []),
  ];
  if (below.length === 0) return { ...content, spans: content.spans.map(spelledOut) };
  const buttons = rows
    .map((row) => row.filter((each) => !isLocal(each)))
    .filter((row) => row.length > 0);
  return { ...content, spans: lines(content.spans, '', ...below).map(spelledOut), buttons };
}
