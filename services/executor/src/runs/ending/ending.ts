import { isUnavailable, RUN_ENDED_EVENTS } from '@penstock/api';
import { Batcher, type ServiceContext } from '@penstock/service-kit';
import { recordUnfinishedCode } from '../../engines/graph/replay-hazards';
import type { People } from '../../features/people/people';
import { closeWatches } from '../../features/resources/store';
import { appendEntries } from '../../features/subjects/store';
import type { Catalog } from '../../shared/catalog/catalog';
import { routeEvents, type RoutedEvent } from '../../shared/catalog/event-routes';
import { markOutcome, runAttributes } from '../../shared/records/spans';
import type { Recorded, RestateClient } from '../../shared/restate/client';
import { arrivalsOf, unwrittenEntries, type End } from '../../triggers/events/end-effects';
import type { EventIntake } from '../../triggers/events/intake';
import type { Answers } from '../children/answers';
import { releaseDelegated } from '../children/release';
import type { EffectStore } from '../store/effect-store';
import { traceOf, type Outcome } from '../store/run';
import type { Ledger } from '../store/run-store';
import { markStarted } from '../store/started';
import type { Change } from '../store/transaction';
import { bytesOf, readOutcome, returnedOutcome, stoppedOutcome } from './outcomes';

const LARGE_BYTES = 1024 * 1024;

interface Parts {
  ledger: Ledger;
  catalog: Catalog;
  restate: RestateClient;
  effects: EffectStore;
  intake: EventIntake;
  answers: Answers;
  people: People;
}

/** A run that Restate has, or had. */
export interface Invoked {
  id: string;
  organizationId: string;
  invocationId: string;
  isCode: boolean;
}

interface Collected extends Invoked {
  recorded: Recorded;
  outcome: Outcome | undefined;
  events: RoutedEvent[];
}

/**
 * Ends durable runs. One transaction gives a run its final status, frees its slot, and stores its
 * status entries and events. Only a live run can be locked for that, so it happens once.
 */
export class Ending {
  private readonly batcher: Batcher<Collected>;
  /** Storing a large outcome takes seconds, which the other runs do not wait for. */
  private readonly largeBatcher: Batcher<Collected>;

  constructor(
    private readonly context: ServiceContext,
    private readonly parts: Parts,
  ) {
    const write = (batch: Collected[]) =>
      parts.ledger.write((change) => this.endAll(change, batch));
    this.batcher = new Batcher(write);
    this.largeBatcher = new Batcher(write);
  }

  /** Ends a run as soon as Restate has recorded its outcome. If this fails, the reconciler does. */
  expect(run: Invoked): void {
    this.collect(run, 'attach').catch((error: unknown) => {
      if (isUnavailable(error)) return;
      this.context.log.error({ err: error, run_id: run.id }, 'Could not end a run');
    });
  }

  /** Ends a run from the outcome that Restate has recorded, if there is one. */
  async collect(run: Invoked, how: 'attach' | 'output'): Promise<void> {
    const { restate, effects, catalog } = this.parts;
    const recorded = await restate.recorded(run.invocationId, how);
    if (recorded.kind === 'live') return;
    const read = run.isCode ? returnedOutcome : (text: string) => readOutcome(effects, text);
    const outcome = recorded.kind === 'output' ? await read(recorded.text) : undefined;
    const asker = { organizationId: run.organizationId };
    const events = await routeEvents(catalog, asker, outcome?.emittedEvents ?? []);
    const bytes = outcome ? bytesOf(outcome) : 0;
    const batcher = bytes > LARGE_BYTES ? this.largeBatcher : this.batcher;
    await batcher.add({ ...run, recorded, outcome, events }, bytes);
  }

  /** Ends runs that a change has locked. */
  async end(change: Change, ends: End[]): Promise<void> {
    const { intake, answers, people } = this.parts;
    for (const each of ends) this.finish(change, each);
    await appendEntries(change, ends.flatMap(unwrittenEntries));
    await intake.store(change, ends.flatMap(arrivalsOf));
    await stopChildren(change, ends);
    await closeWatches(
      change.sql,
      ends.flatMap(({ run }) => (run.facts.code && run.status !== 'SUCCEEDED' ? run.id : [])),
    );
    const runs = ends.map(({ run }) => run);
    await recordUnfinishedCode(change.sql, runs);
    await releaseDelegated(change, runs);
    await answers.add(change, runs);
    await people.closeRequestsOf(change, runs);
  }

  private async endAll(change: Change, batch: Collected[]): Promise<void> {
    const live = await change.lockLive(batch.map(({ id }) => id));
    const runs = new Map(live.map((run) => [run.id, run]));
    const ends = batch.flatMap(({ id, invocationId, recorded, outcome, events }) => {
      const run = runs.get(id);
      if (!run) return [];
      runs.delete(id);
      markStarted(change, run, invocationId);
      return { run, outcome: outcome ?? stoppedOutcome(run, recorded), events };
    });
    await this.end(change, ends);
  }

  private finish(change: Change, { run, outcome }: End): void {
    const { status, errorClass } = outcome;
    const isDeadLetter = run.facts.unattended && status === 'FAILED' && errorClass !== 'rejected';
    change.revise(run, RUN_ENDED_EVENTS[status], {
      stage: null,
      status,
      outcome,
      finishedAt: change.now,
      deadLetter: isDeadLetter ? 'OPEN' : null,
      wish: null,
      wishDueAt: null,
      lastFailure: null,
    });
    const { lane, pipelineId } = run;
    if (lane && !change.lanes.has(lane)) change.lanes.set(lane, { id: lane, pipelineId });

    change.afterCommit.push(() => {
      const { tracer, metrics } = this.context;
      const attributes = { ...runAttributes(run.id, run.facts), 'penstock.run.status': status };
      const span = tracer.startSpan(`end ${run.facts.pipelineKey}`, { attributes }, traceOf(run));
      markOutcome(span, errorClass);
      span.end();
      metrics.runsEnded.inc({ status });
    });
  }
}

/**
 * A graph that succeeds has waited for its children, and any other takes them and its turns with
 * it. Of what Restate's clients started, Restate stops what was called, and leaves what was sent.
 */
async function stopChildren({ sql, now }: Change, ends: End[]): Promise<void> {
  const stopped = ends.filter(({ outcome }) => outcome.status !== 'SUCCEEDED');
  if (stopped.length === 0) return;
  const killed = stopped.filter(({ outcome }) => outcome.status === 'KILLED');
  await sql.query(
    `update runs set wish = case when parent_id = any($2) then 'kill' else 'cancel' end, wish_due_at = $3
     where parent_id = any($1) and stage is not null and cause like 'child/%'
       and coalesce(wish, '') not in ('kill', 'drop')`,
    [stopped.map(({ run }) => run.id), killed.map(({ run }) => run.id), now],
  );
}
