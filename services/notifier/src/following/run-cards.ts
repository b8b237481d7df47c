import {
  isFinal,
  isNotFound,
  RUN_ENDED_EVENTS,
  surfaceDocument,
  topics,
  type IngestService,
  type RunOutline,
} from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import {
  repeat,
  traceFrom,
  traceHeaders,
  type Database,
  type Directory,
  type DirectoryCache,
  type Loop,
  type Peer,
  type ReceivedEvent,
  type ServiceContext,
  type TraceHeaders,
} from '@penstock/service-kit';
import type { ChannelStore, Reach } from '../channels/store';
import type { Post } from '../deliveries/post';
import { routeOf } from '../deliveries/routing';
import { PROVIDERS } from '../providers/catalog';
import { outlineOf } from './outlines';
import { runContent, type Heading } from './run-content';

const BATCH_CARDS = 20;
const REPAINT_MS = 1000;
/** A card is looked at for this long after its last event, since history may not have that yet. */
const SETTLE_MS = 3000;
const GIVE_UP_MS = 86_400_000;

interface RunCardsDependencies {
  database: Database;
  directory: Directory;
  channels: ChannelStore;
  post: Post;
  history: Peer<typeof IngestService>;
}

interface Card {
  runId: string;
  organizationId: string;
  surface: SurfaceDocument | null;
  status: string;
  trace: TraceHeaders;
  touches: number;
  touchedAt: Date;
}

/**
 * Keeps run cards up to date. An event only marks a card, which is then painted from history, so any
 * number of quick steps come to one edit, and their order does not matter.
 */
export class RunCards {
  private readonly headings: DirectoryCache<Heading>;
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: RunCardsDependencies,
  ) {
    this.headings = deps.directory.cache(8 * 1024 * 1024, (each) => each.description.length);
    this.loop = repeat({ task: 'paint cards', log: context.log, pauseMs: 250 }, () => this.round());
  }

  async touch(organizationId: string, reach: Reach, events: ReceivedEvent[]): Promise<void> {
    const { database } = this.deps;
    const now = new Date(this.context.clock());
    const runIds = new Set<string>();
    for (const { event, trace } of events) {
      const { detail, type } = event;
      if (detail.case === 'stepsChanged') runIds.add(detail.value.runId);
      if (detail.case !== 'runChanged' || !detail.value.card) continue;
      const { runId, revision, runJson, card } = detail.value;
      if (!card.surface && (!reach.statusSurface || (card.isLastResort && reach.level !== 'all'))) {
        continue;
      }
      runIds.add(runId);
      if (card.runId === runId) {
        const ended = Object.entries(RUN_ENDED_EVENTS).find(([, each]) => each === type)?.[0];
        const status = ended ?? JSON.parse(runJson || '{}').status ?? '';
        const surface = card.surface && JSON.stringify(surfaceDocument(card.surface));
        await database.query(
          `insert into cards values ($1, $2, $3, $4, $5, $6, 0, $7)
           on conflict (run_id) do update set status = $4, revision = $5 where cards.revision < $5`,
          [
            runId,
            organizationId,
            surface,
            status,
            revision,
            JSON.stringify(traceHeaders(trace)),
            now,
          ],
        );
      }
      await database.query(
        'insert into card_runs select $1, run_id from cards where run_id = $2 on conflict do nothing',
        [runId, card.runId],
      );
    }
    if (runIds.size === 0) return;
    await database.query(
      `update cards set touches = touches + 1, touched_at = $2, due_at = coalesce(due_at, $2)
       where run_id in (select card_id from card_runs where run_id = any($1))`,
      [[...runIds], now],
    );
    this.loop.nudge();
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private async round() {
    const { database } = this.deps;
    if (!database.isOpen) return 'later';
    const cards = await database.query<Card>(
      `with leased as (
         update cards set due_at = $1::timestamptz + interval '5 s' where run_id in (
           select run_id from cards where due_at <= $1 order by due_at limit ${BATCH_CARDS}
           for update skip locked
         )
         returning run_id as "runId", organization_id as "organizationId", surface, status, trace,
           touches, touched_at as "touchedAt"
       )
       table leased`,
      [new Date(this.context.clock())],
    );
    await Promise.all(cards.map((card) => this.refresh(card)));
    if (cards.length === 0) return 'idle';
    return cards.length === BATCH_CARDS ? 'now' : 'later';
  }

  private async refresh(card: Card): Promise<void> {
    const { database, history } = this.deps;
    const readAt = this.context.clock();
    const outline = await outlineOf(history, card);
    const isShown = outline && (await this.paint(card, outline, readAt));

    const quietMs = readAt - card.touchedAt.getTime();
    const isTrue = isShown && (card.status === '' || outline.status === card.status);
    const isDone = quietMs > (isTrue ? SETTLE_MS : GIVE_UP_MS);
    const nextAt = readAt + Math.max(REPAINT_MS, Math.min(quietMs / 2, 60_000));
    await database.query(
      `update cards set due_at = case when touches = $2 then $3::timestamptz else $4 end where run_id = $1`,
      [card.runId, card.touches, isDone ? null : new Date(nextAt), new Date(readAt + REPAINT_MS)],
    );
  }

  /** Says false if the card is to wait for room in its chat. */
  private async paint(card: Card, outline: RunOutline, readAt: number): Promise<boolean> {
    const { runId, organizationId } = card;
    const reach = await this.deps.channels.reachOf(organizationId);
    const surface = card.surface ?? reach.statusSurface;
    const to = surface && routeOf(reach, surface);
    // What cannot be edited gets only the end.
    if (!to || (!PROVIDERS[to.surface.kind].canEdit && !isFinal(outline.status))) return true;
    const delivery = await this.deps.post.put({
      organizationId,
      key: `card/${runId}/${to.destination}`,
      kind: 'card',
      to,
      content: runContent(outline, await this.headingOf(organizationId, outline.pipelineId ?? '')),
      // In seconds, which orders two replicas' paintings.
      revision: Math.floor(readAt / 1000) - 1_700_000_000,
      runId,
      trace: traceFrom((name) => card.trace[name]),
    });
    return delivery !== undefined;
  }

  private headingOf(organizationId: string, pipeline: string): Promise<Heading> {
    const topic = topics.pipeline(organizationId, pipeline);
    return this.headings.get(topic, undefined, async (registry, options) => {
      const found = await registry
        .resolvePipeline({ organizationId, pipeline, withDefinition: true }, options)
        .catch((error: unknown) => {
          if (!isNotFound(error)) throw error;
        });
      const { name = '', code, definitionJson = '' } = found?.pipeline ?? {};
      return { name, description: code ? JSON.parse(definitionJson).description : '' };
    });
  }
}
