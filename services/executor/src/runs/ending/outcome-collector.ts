import { isUnavailable } from '@penstock/api';
import type { Recorded, RestateClient } from '@penstock/restate/client';
import { isSealed, SizedBatcher, type Redactor, type ServiceContext } from '@penstock/service-kit';
import type { Catalog } from '../../shared/catalog/catalog';
import { routeEvents, type RoutedEvent } from '../../shared/catalog/event-routes';
import type { EngineName, Engines } from '../store/engine';
import type { Outcome } from '../store/run';
import type { RunStore } from '../store/run-store';
import type { RunTransaction } from '../store/transaction';
import type { Ending, RunEnd } from './ending';
import { bytesOf, stoppedOutcome } from './outcomes';

interface OutcomeCollectorDependencies {
  runStore: RunStore;
  catalog: Catalog;
  restate: RestateClient;
  engines: Engines;
  ending: Ending;
}

/** A run that Restate has, or had. */
export interface Invoked {
  id: string;
  organizationId: string;
  invocationId: string;
  engine: EngineName;
}

interface Collected extends Invoked {
  recorded: Recorded;
  outcome: Outcome | undefined;
  events: RoutedEvent[];
  /** It has learned which values the outcome holds, but has no paths. */
  opener: Redactor | undefined;
}

/** Fetches the outcomes that Restate has recorded, and ends their runs in batches. */
export class OutcomeCollector {
  private readonly batcher: SizedBatcher<Collected>;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: OutcomeCollectorDependencies,
  ) {
    this.batcher = new SizedBatcher((batch) =>
      deps.runStore.write((transaction) => this.endAll(transaction, batch)),
    );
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
    const { restate, engines, catalog } = this.deps;
    const recorded = await restate.recorded(run.invocationId, how);
    if (recorded.kind === 'live') return;
    const text = recorded.kind === 'output' ? recorded.text : undefined;
    const opener =
      text && isSealed(text) ? await catalog.redactors.of(run.organizationId) : undefined;
    const outcome =
      text === undefined
        ? undefined
        : await engines[run.engine].readOutcome(opener?.open(text) ?? text, opener);
    const asker = { organizationId: run.organizationId };
    const events = await routeEvents(catalog, asker, outcome?.emittedEvents ?? []);
    const bytes = outcome ? bytesOf(outcome) : 0;
    await this.batcher.add({ ...run, recorded, outcome, events, opener }, bytes);
  }

  private async endAll(transaction: RunTransaction, batch: Collected[]): Promise<void> {
    const live = await transaction.lockLive(batch.map(({ id }) => id));
    const runs = new Map(live.map((run) => [run.id, run]));
    const ends: RunEnd[] = [];
    for (const { id, invocationId, recorded, outcome, events, opener } of batch) {
      const run = runs.get(id);
      if (!run) continue;
      runs.delete(id);
      transaction.apply(run, { type: 'started', invocationId });
      const redactor = outcome && (await this.deps.catalog.redactorOf(run, opener?.values));
      ends.push({ run, outcome: outcome ?? stoppedOutcome(run, recorded), events, redactor });
    }
    await this.deps.ending.end(transaction, ends);
  }
}
