import {
  gather,
  repeat,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { canStart, invocationOf } from '../../engines/code/handover';
import { servedPipelines } from '../../engines/code/workers/store';
import { printHandover } from '../../engines/graph/handover';
import type { Catalog } from '../../shared/catalog/catalog';
import { scenarioOf } from '../../shared/catalog/compile';
import { GRAPH_SERVICE, UnknownTarget, type RestateClient } from '../../shared/restate/client';
import { readShare } from '../../shared/restate/share';
import type { Ending } from '../ending/ending';
import { outcomeWithout, type CodeTarget, type Run } from '../store/run';
import type { Ledger } from '../store/run-store';
import { markStarted } from '../store/started';
import type { Change } from '../store/transaction';
import { claimRuns, shortenLeases, type Claimed } from './claims';

interface Parts {
  database: Database;
  ledger: Ledger;
  catalog: Catalog;
  restate: RestateClient;
  ending: Ending;
}

/**
 * What came of a claimed run. A code run may have to wait for its worker, or have lost its handler.
 */
type Result = { invocationId: string } | 'unserved' | 'no handler';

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

  wake(): void {
    this.loop.wake();
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private async round() {
    const { database, ledger } = this.parts;
    if (!database.isOpen) return 'later';
    const since = performance.now();
    const claimed = await claimRuns(database, this.share, new Date(this.context.clock()));
    const claimMs = performance.now() - since;
    if (claimed.length === 0) return 'later';

    const ofCode = claimed.filter(({ run }) => run.facts.code);
    const served = await servedPipelines(
      database,
      ofCode.map(({ run }) => run.organizationId),
    );
    const results = new Map<string, Result>();
    const lines = await Promise.allSettled(
      inLines(claimed).map(async (line) => {
        for (const each of line) results.set(each.run.id, await this.handOver(each, served));
      }),
    );
    if (results.size > 0) await ledger.write((change) => this.note(change, results));

    const failure = lines.find((line) => line.status === 'rejected');
    if (!failure) {
      await gather(claimed.length, claimMs);
      return 'now';
    }
    await shortenLeases(
      database,
      claimed.flatMap(({ run }) => (results.has(run.id) ? [] : run.id)),
    );
    throw failure.reason;
  }

  private async note(change: Change, results: Map<string, Result>): Promise<void> {
    const stranded = [];
    for (const run of await change.lockLive([...results.keys()])) {
      const result = results.get(run.id);
      if (typeof result === 'object') markStarted(change, run, result.invocationId);
      else if (run.stage !== 'handing') continue;
      else if (result === 'unserved') change.amend(run, { stage: 'unserved', startedAt: null });
      else stranded.push({ run, outcome: withoutHandler(run) });
    }
    if (stranded.length > 0) await this.parts.ending.end(change, stranded);
  }

  private handOver(claimed: Claimed, served: Set<string>): Promise<Result> {
    const { code } = claimed.run.facts;
    return code ? this.handOverCode(claimed, code, served) : this.handOverGraph(claimed);
  }

  /**
   * A run whose pipeline has gone is handed over too: Restate may have it already, to be killed.
   */
  private async handOverGraph({ run, input }: Claimed): Promise<Result> {
    const { catalog, restate } = this.parts;
    const asker = { organizationId: run.organizationId };
    const pipeline = await catalog.versionOf(asker, run.pipelineId, run.facts.version);
    const body = printHandover(run, input, {
      edition: pipeline?.edition ?? 1,
      variableNames: pipeline?.variableNames ?? [],
      variables: (await catalog.environment(asker)).variables,
      limits: this.context.settings.limits,
    });
    const target = { scope: run.organizationId, service: GRAPH_SERVICE, handler: 'run' };
    return { invocationId: await restate.send({ ...target, idempotencyKey: run.id, body }) };
  }

  /** One that Restate may have already is sent again whether or not its worker is there. */
  private async handOverCode(claimed: Claimed, target: CodeTarget, served: Set<string>) {
    const { catalog, restate } = this.parts;
    const { run, input, isFirstClaim } = claimed;
    if (isFirstClaim && !served.has(run.pipelineId)) return 'unserved';
    const { organizationId, pipelineId } = run;
    const current = await catalog.pipelineNamed({ organizationId }, pipelineId);
    const pipeline = current && scenarioOf(current);
    if (!pipeline || !canStart(pipeline, target)) return 'no handler';
    try {
      return { invocationId: await restate.send(invocationOf(run, target, pipeline, input)) };
    } catch (error) {
      if (error instanceof UnknownTarget) return 'unserved';
      throw error;
    }
  }
}

/** The runs of one key reach Restate in the order in which they were accepted. */
function inLines(claimed: Claimed[]): Claimed[][] {
  const lines = new Map<string, Claimed[]>();
  for (const each of claimed) {
    const { id, pipelineId, facts } = each.run;
    const name = facts.code?.key ? `${pipelineId}/${facts.code.key}` : id;
    lines.set(name, [...(lines.get(name) ?? []), each]);
  }
  return [...lines.values()];
}

function withoutHandler({ facts: { pipelineKey, code } }: Run) {
  const reason = `"${pipelineKey}" is no longer a ${code?.kind} with the handler "${code?.handler}"`;
  return outcomeWithout('FAILED', 'missing_handler', reason);
}
