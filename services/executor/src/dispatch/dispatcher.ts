import { repeat, type Database, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { Catalog } from '../catalog/catalog';
import type { Ledger } from '../ledger/ledger';
import type { RestateClient } from '../restate/client';
import { printHandover } from './handover';
import { readShare } from './share';
import { markStarted } from './started';
import { claimRuns, shortenLeases, type Claimed } from './store';

interface Parts {
  database: Database;
  ledger: Ledger;
  catalog: Catalog;
  restate: RestateClient;
}

/**
 * Hands queued runs to Restate under their own ids, so that one which is handed over twice, after a
 * crash, still runs once.
 */
export class Dispatcher {
  private readonly share: number;
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly parts: Parts,
  ) {
    this.share = readShare(context.env);
    this.loop = repeat({ task: 'dispatch runs', log: context.log, pauseMs: 250 }, () =>
      this.round(),
    );
    parts.ledger.on('committed', ({ added, changed, lanes }) => {
      // A run that leaves this stage makes room in its organization's share, or is ready itself.
      if (added + lanes.size > 0 || [...changed].some(({ stage }) => stage !== 'working')) {
        this.loop.wake();
      }
    });
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private async round() {
    const { database, ledger } = this.parts;
    if (!database.isOpen) return 'later';
    const claimed = await claimRuns(database, this.share, new Date(this.context.clock()));
    if (claimed.length === 0) return 'later';

    const handed = new Map<string, string>();
    const results = await Promise.allSettled(
      claimed.map(async (each) => handed.set(each.run.id, await this.handOver(each))),
    );
    if (handed.size > 0) {
      await ledger.write(async (change) => {
        for (const run of await change.lockLive([...handed.keys()])) {
          markStarted(change, run, handed.get(run.id) ?? '');
        }
      });
    }

    const failure = results.find((result) => result.status === 'rejected');
    if (!failure) return 'now';
    await shortenLeases(
      database,
      claimed.flatMap(({ run }) => (handed.has(run.id) ? [] : run.id)),
    );
    throw failure.reason;
  }

  /**
   * A run whose pipeline has gone is handed over too: Restate may have it already, to be killed.
   */
  private async handOver({ run, input }: Claimed): Promise<string> {
    const { catalog, restate } = this.parts;
    const asker = { organizationId: run.organizationId };
    const pipeline = await catalog.versionOf(asker, run.pipelineId, run.facts.version);
    const handover = printHandover(run, input, {
      variableNames: pipeline?.variableNames ?? [],
      variables: (await catalog.environment(asker)).variables,
      limits: this.context.settings.limits,
    });
    return restate.send(run, handover);
  }
}
