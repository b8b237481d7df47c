import { versionRunBy } from '@penstock/api';
import { parseOwnJson } from '@penstock/json';
import { GRAPH_SERVICE, type RestateClient } from '@penstock/restate/client';
import type { Database, Redactor } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { readEntries } from '../../runs/store/eager-leases';
import type { EffectStore } from '../../runs/store/effect-store';
import type { ClaimedRun, EagerEngine, Engine, StartResult } from '../../runs/store/engine';
import { idempotencyKeyOf, type Outcome, type Run } from '../../runs/store/run';
import { openInput, type RealInput } from '../../runs/store/sealed';
import type { Catalog } from '../../shared/catalog/catalog';
import type { CompiledGraph } from '../../shared/catalog/compile';
import type { Provenance } from '../../shared/restate/provenance';
import { printHandover, variablesOf } from './handover';
import { readOutcome } from './recorded-outcome';

interface GraphEngineDependencies {
  database: Database;
  catalog: Catalog;
  restate: RestateClient;
  provenance: Provenance;
  effects: EffectStore;
  limits: Limits;
}

/** Starts graphs' runs from the queue: eagerly, or through Restate, which then calls `GraphRunner`. */
export class GraphEngine implements Engine {
  private eager: EagerEngine | undefined;

  constructor(private readonly deps: GraphEngineDependencies) {}

  start(runs: ClaimedRun[]): Promise<StartResult>[] {
    return runs.map((claimed) => this.startOne(claimed));
  }

  readOutcome(output: string, redactor: Redactor | undefined): Promise<Outcome | undefined> {
    return readOutcome(this.deps.effects, output, redactor);
  }

  /** From now on, a run that has come from the queue may be executed in this process. */
  startEagerlyWith(engine: EagerEngine): void {
    this.eager = engine;
  }

  private async startOne({ run, input: stored, isFirstClaim }: ClaimedRun): Promise<StartResult> {
    const input = await openInput(this.deps.catalog, run, stored);
    const asker = { organizationId: run.organizationId };
    const pipeline = await this.deps.catalog.versionOf(
      asker,
      run.pipelineId,
      versionRunBy(run.spec),
    );
    const start =
      pipeline &&
      isFirstClaim &&
      (await this.eager?.offer(run, pipeline, { ...input, input: parseOwnJson(input.inputJson) }));
    return start ? { type: 'eager', start } : this.handOver(run, input, pipeline);
  }

  /** A run whose pipeline has gone is handed over too: Restate may have it already, to be killed. */
  private async handOver(
    run: Run,
    input: RealInput,
    pipeline: CompiledGraph | undefined,
  ): Promise<StartResult> {
    const { database, catalog, restate, provenance, limits } = this.deps;
    const eager = run.metadata?.eager;
    const body = printHandover(run, {
      edition: pipeline?.edition ?? 1,
      settings: eager ?? {
        variables: pipeline ? await variablesOf(catalog, run, pipeline) : {},
        limits,
      },
      input,
      eagerEntries: eager ? await readEntries(database, run.id) : [],
    });
    const target = { scope: run.organizationId, service: GRAPH_SERVICE, handler: 'run' };
    const invocationId = await restate.send({
      ...target,
      idempotencyKey: idempotencyKeyOf(run),
      headers: provenance.headersForGraph(run),
      body,
    });
    return { type: 'started', invocationId };
  }
}
