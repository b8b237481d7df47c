import { UnknownTarget, type RestateClient } from '@penstock/restate/client';
import type { Database } from '@penstock/service-kit';
import type { ClaimedRun, Engine, StartResult } from '../../runs/store/engine';
import { outcomeWithout, type Outcome, type Run } from '../../runs/store/run';
import { openInput } from '../../runs/store/sealed';
import type { Catalog } from '../../shared/catalog/catalog';
import { scenarioOf } from '../../shared/catalog/compile';
import { readSerialized } from '../../shared/records/serialized';
import type { Provenance } from '../../shared/restate/provenance';
import { canStart, invocationOf } from './handover';
import { servedPipelines } from './workers/store';

interface CodeEngineDependencies {
  database: Database;
  catalog: Catalog;
  restate: RestateClient;
  provenance: Provenance;
}

/** Starts code runs. Restate then calls the organization's worker to execute each. */
export class CodeEngine implements Engine {
  constructor(private readonly deps: CodeEngineDependencies) {}

  /** The runs of one key reach Restate in the order in which they were accepted. */
  start(runs: ClaimedRun[]): Promise<StartResult>[] {
    const organizationIds = runs.map(({ run }) => run.organizationId);
    const serving = servedPipelines(this.deps.database, organizationIds);
    const latestOfKey = new Map<string, Promise<StartResult>>();
    return runs.map((claimed) => {
      const { id, pipelineId, spec } = claimed.run;
      const key = spec.code?.key ? `${pipelineId}/${spec.code.key}` : id;
      const starting = Promise.all([serving, latestOfKey.get(key)]).then(([served]) =>
        this.handOver(claimed, served),
      );
      latestOfKey.set(key, starting);
      return starting;
    });
  }

  /** An author's own serde may write output that is not JSON. That is kept as text. */
  async readOutcome(text: string): Promise<Outcome> {
    const output = readSerialized(text, text);
    return { ...outcomeWithout('SUCCEEDED', '', ''), output, reasons: [], errorClass: null };
  }

  /** A run that Restate may have already is sent again, whether or not its worker is there. */
  private async handOver(claimed: ClaimedRun, served: Set<string>): Promise<StartResult> {
    const { catalog, restate, provenance } = this.deps;
    const { run, isFirstClaim } = claimed;
    if (isFirstClaim && !served.has(run.pipelineId)) return { type: 'workerMissing' };
    const { organizationId, pipelineId } = run;
    const [current, names] = await Promise.all([
      catalog.pipelineNamed({ organizationId }, pipelineId),
      catalog.codeNames({ organizationId }),
    ]);
    const pipeline = current && scenarioOf(current);
    const target = run.spec.code;
    if (!pipeline || !target || !canStart(pipeline, target)) {
      return { type: 'ended', outcome: withoutHandler(run) };
    }
    const { inputJson, redactor } = await openInput(catalog, run, claimed.input);
    const input = redactor?.seal(inputJson) ?? inputJson;
    try {
      const invocationId = await restate.send(
        invocationOf(run, { target, pipeline, names, input }, provenance),
      );
      return { type: 'started', invocationId };
    } catch (error) {
      if (error instanceof UnknownTarget) return { type: 'workerMissing' };
      throw error;
    }
  }
}

function withoutHandler({ spec: { pipelineKey, code } }: Run): Outcome {
  const reason = `"${pipelineKey}" is no longer a ${code?.kind} with the handler "${code?.handler}"`;
  return outcomeWithout('FAILED', 'missing_handler', reason);
}
