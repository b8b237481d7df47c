import type { Limits } from '@penstock/graph';
import type { EffectStore } from '../../runs/store/effect-store';
import type { ClaimedRun, Engine, StartResult } from '../../runs/store/engine';
import type { Outcome } from '../../runs/store/run';
import type { Catalog } from '../../shared/catalog/catalog';
import { GRAPH_SERVICE, type RestateClient } from '../../shared/restate/client';
import { printHandover } from './handover';
import { readOutcome } from './recorded-outcome';

interface GraphEngineDependencies {
  catalog: Catalog;
  restate: RestateClient;
  effects: EffectStore;
  limits: Limits;
}

/** Starts graphs' runs. Restate then calls `GraphRunner` to execute each. */
export class GraphEngine implements Engine {
  constructor(private readonly deps: GraphEngineDependencies) {}

  start(runs: ClaimedRun[]): Promise<StartResult>[] {
    return runs.map((claimed) => this.handOver(claimed));
  }

  readOutcome(output: string): Promise<Outcome | undefined> {
    return readOutcome(this.deps.effects, output);
  }

  /** A run whose pipeline has gone is handed over too: Restate may have it already, to be killed. */
  private async handOver({ run, input }: ClaimedRun): Promise<StartResult> {
    const { catalog, restate, limits } = this.deps;
    const asker = { organizationId: run.organizationId };
    const pipeline = await catalog.versionOf(asker, run.pipelineId, run.spec.version);
    const body = printHandover(run, input, {
      edition: pipeline?.edition ?? 1,
      variableNames: pipeline?.variableNames ?? [],
      variables: (await catalog.environment(asker)).variables,
      limits,
    });
    const target = { scope: run.organizationId, service: GRAPH_SERVICE, handler: 'run' };
    const invocationId = await restate.send({ ...target, idempotencyKey: run.id, body });
    return { type: 'started', invocationId };
  }
}
