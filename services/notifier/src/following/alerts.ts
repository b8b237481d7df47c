import {
  BUILD_SETTLED,
  POLL_FAILING,
  RUN_ENDED_EVENTS,
  RUN_EVENTS,
  surfaceDocument,
  type ChangeMade,
  type Event,
  type IngestService,
  type RunChanged,
  type RunDocument,
} from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import type { Database, Peer, ReceivedEvent, ServiceContext } from '@penstock/service-kit';
import type { Reach } from '../channels/store';
import type { Post } from '../deliveries/post';
import { routesOf, type Route } from '../deliveries/routing';
import { bold, code, lines, shortened, type Span } from '../text/spans';
import { outlineOf } from './outlines';

/** Runs with one cause share a message for this long. */
const WINDOW = `interval '15 minutes'`;
const MOST_LISTED = 10;

interface AlertsDependencies {
  database: Database;
  post: Post;
  history: Peer<typeof IngestService>;
  publicUrl: string;
  traceUrl: string | undefined;
}

interface Alert {
  cause: string;
  /** What it counts. A name that has been counted is not counted again. */
  names: string[];
  /** Set if the level `failures` leaves it out. */
  isMinor?: boolean;
  /** A surface that gets the alert too, whatever the level. */
  ops?: SurfaceDocument | undefined;
  runId?: string;
  describe(runs: string): Span[];
}

type Facts = Pick<RunDocument, 'pipelineKey' | 'errorClass' | 'deadLetter' | 'traceId'>;

/** Tells the status surface of what needs someone. An alert quotes no reason, and so no payload. */
export class Alerts {
  constructor(
    private readonly context: ServiceContext,
    private readonly deps: AlertsDependencies,
  ) {}

  async handleEvent(reach: Reach, { event, trace }: ReceivedEvent): Promise<void> {
    const alert = await this.alertOf(event);
    if (!alert) return;
    const isWanted = reach.level === 'all' || (reach.level === 'failures' && !alert.isMinor);
    const [status] = routesOf(reach, [isWanted ? reach.statusSurface : undefined]);
    const [ops] = routesOf(reach, [alert.ops]);
    if (status) await this.raise({ event, trace }, alert, status);
    // It is counted apart, since the ops surface has not had a deploy's alert.
    if (ops && ops.destination !== status?.destination) {
      const apart = { cause: `${alert.cause}/${ops.destination}`, names: [`ops/${event.id}`] };
      await this.raise({ event, trace }, { ...alert, ...apart }, ops);
    }
  }

  private async raise({ event, trace }: ReceivedEvent, alert: Alert, to: Route): Promise<void> {
    const { organizationId } = event;
    const group = await this.count(organizationId, alert);
    if (!group) return;
    const { runs, openedAt } = group;
    const { cause, runId } = alert;
    const spans = alert.describe(runs === 1 ? '1 run' : `${runs} runs`);
    const content = { spans, event: { type: 'alert', data: { cause, runId: runId ?? null } } };
    const key = `alert/${cause}/${openedAt.getTime()}/${to.destination}`;
    const letter = { organizationId, key, to, content, revision: runs, runId, trace };
    await this.deps.post.put({ ...letter, kind: 'alert' });
  }

  /** An event that comes again finds its group as it was, so a crash before `put` loses nothing. */
  private async count(organizationId: string, { cause, names }: Alert) {
    const [group] = await this.deps.database.query<{ runs: number; openedAt: Date }>(
      `with fresh as (
         insert into alerted select unnest($3::text[]), $4 on conflict do nothing returning name
       ), counted as (
         insert into alerts select $1, $2, $4, count(*) from fresh having count(*) > 0
         on conflict (organization_id, cause) do update set
           opened_at = case when alerts.opened_at > $4 - ${WINDOW} then alerts.opened_at else $4 end,
           runs = excluded.runs + case when alerts.opened_at > $4 - ${WINDOW} then alerts.runs else 0 end
         returning runs, opened_at
       )
       select runs, opened_at as "openedAt" from counted
       union all
       select runs, opened_at from alerts
       where organization_id = $1 and cause = $2 and not exists (table counted)`,
      [organizationId, cause, names, new Date(this.context.clock())],
    );
    return group;
  }

  private async alertOf(event: Event): Promise<Alert | undefined> {
    const { detail, type } = event;
    if (detail.case === 'changeMade' && detail.value.action === BUILD_SETTLED) {
      return this.ofDeploy(detail.value, event);
    }
    if (detail.case === 'changeMade' && detail.value.action === POLL_FAILING) {
      return ofFailingPoll(detail.value, event);
    }
    const isPause = type === RUN_EVENTS.paused;
    if (detail.case !== 'runChanged' || !(isPause || type === RUN_ENDED_EVENTS.FAILED)) {
      return undefined;
    }
    const run = await this.factsOf(event.organizationId, detail.value);
    if (!run || (!isPause && run.deadLetter !== 'OPEN')) return undefined;

    const { runId, card } = detail.value;
    const why = run.errorClass ?? (run.hasFault ? 'a fault' : 'paused by someone');
    const what = isPause ? 'Paused' : 'Dead letters';
    const isMinor = isPause && !run.errorClass && !run.hasFault;
    return {
      cause: `${what}/${run.pipelineKey}/${why}`,
      // The deploy's own alert has counted a run that it paused.
      names: [run.errorClass === 'journal_mismatch' ? `mismatch/${runId}` : event.id],
      isMinor,
      ops: isPause && !isMinor && card?.surface ? surfaceDocument(card.surface) : undefined,
      runId,
      describe: (runs) =>
        lines(
          [bold(`${what}: ${runs} of ${run.pipelineKey}`), ` (${why})`],
          ['The latest: ', this.linkToRun(runId, event)],
          run.traceId ? ['Its trace: ', this.linkToTrace(run.traceId)] : null,
        ),
    };
  }

  private ofDeploy({ target: build, detailJson }: ChangeMade, event: Event): Alert {
    const settled: { runId: string; pipeline: string; action: string; reason: string }[] =
      JSON.parse(detailJson).runs;
    const listed = settled
      .slice(0, MOST_LISTED)
      .map(({ runId, pipeline, action, reason }) => [
        `${action}: ${pipeline} `,
        this.linkToRun(runId, event),
        ` ${shortened(reason, 150)}`,
      ]);
    return {
      cause: `deploy/${build}`,
      names: settled.map(({ runId, action }) =>
        action === 'pause' ? `mismatch/${runId}` : `settled/${runId}`,
      ),
      describe: (runs) =>
        lines(bold(`A deploy has settled ${runs} that it cannot replay`), ...listed, [
          'For all: ',
          code(`penstock audit --action ${BUILD_SETTLED}`),
        ]),
    };
  }

  /** The event of a large run has only its ids. History was given that run first. */
  private async factsOf(organizationId: string, { runId, runJson }: RunChanged) {
    if (runJson) {
      const run: Facts & Pick<RunDocument, 'lastFailure'> = JSON.parse(runJson);
      return { ...run, hasFault: run.lastFailure !== null };
    }
    const outline = await outlineOf(this.deps.history, { organizationId, runId });
    return outline && { ...outline, hasFault: outline.trouble !== null };
  }

  private linkToRun(id: string, { organizationId }: Event): Span {
    const path = `/console/runs/${id}?organization=${organizationId}`;
    return { text: id, href: this.deps.publicUrl + path };
  }

  private linkToTrace(id: string): Span {
    const href = this.deps.traceUrl?.replaceAll('{traceId}', id);
    return href ? { text: id, href } : code(id);
  }
}

function ofFailingPoll({ target, detailJson }: ChangeMade, { id }: Event): Alert {
  const { faults }: { faults: string[] } = JSON.parse(detailJson);
  return {
    cause: 'github-polling',
    names: [id],
    describe: () =>
      lines(
        bold(`Polling GitHub keeps failing for ${target}`),
        ...faults.slice(0, MOST_LISTED),
        'A run that waits for it receives only what webhooks deliver.',
      ),
  };
}
