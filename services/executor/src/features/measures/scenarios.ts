import { MAIN_HANDLER, MEASURE_PIPELINE } from '@penstock/api';
import { parseOwnJson, type Json } from '@penstock/json';
import {
  Queue,
  workOn,
  type Database,
  type Job,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Admission } from '../../runs/admission/admission';
import type { EndHook } from '../../runs/ending/ending';
import type { RunReader } from '../../runs/store/reader';
import { chainAfter, traceOf } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { Catalog } from '../../shared/catalog/catalog';

interface ScenarioMeasuresDependencies {
  database: Database;
  catalog: Catalog;
  runStore: RunStore;
  reader: RunReader;
  admission: Admission;
}

/** Has a scenario's `measure` called some time after each of its runs, in a run of a built-in pipeline. */
export class ScenarioMeasures {
  private readonly queue: Queue;
  private readonly loop: Loop;

  constructor(
    context: ServiceContext,
    private readonly deps: ScenarioMeasuresDependencies,
  ) {
    this.queue = new Queue(deps.database, 'measures');
    this.loop = workOn(this.queue, context, "call scenarios' measure", (job) => this.start(job));
  }

  readonly onRunsEnded: EndHook = async (transaction, ends) => {
    for (const { id, organizationId, spec } of ends.map(({ run }) => run)) {
      if (!spec.measure) continue;
      const job = { headers: { organizationId }, payload: Buffer.from(id) };
      transaction.lastWrites.push(this.queue.insertion([job], { delayMs: spec.measure.afterMs }));
      transaction.afterCommit.push(() => this.loop.nudge());
    }
  };

  close(): Promise<void> {
    return this.loop.close();
  }

  /** It passes over a run that has expired or been erased, and a scenario that no longer has a `measure`. */
  private async start({ headers: { organizationId = '' }, payload }: Job): Promise<void> {
    const { database, catalog, runStore, reader, admission } = this.deps;
    const run = await reader.find(organizationId, Buffer.from(payload).toString());
    if (!run?.spec.measure || run.spec.lacksInput === 'erased') return;
    const scenario = await catalog.pipelineNamed(run, run.pipelineId);
    const pipeline = await catalog.pipelineNamed(run, MEASURE_PIPELINE);
    if (scenario?.code?.measureAfterMs === undefined || !pipeline?.code) return;

    const { id: runId, spec, outcome } = run;
    const [row] = await database.query<{ input: string }>('select input from runs where id = $1', [
      runId,
    ]);
    const draft = {
      organizationId,
      organizationName: spec.organizationName,
      pipeline,
      code: { kind: 'service', handler: MAIN_HANDLER, key: null } as const,
      input: {
        scenario: scenario.key,
        runId,
        definitionHash: run.spec.measure.definitionHash,
        input: parseOwnJson<Json>(row?.input ?? 'null'),
        output: outcome?.output ?? null,
      },
      cause: `measure/${runId}`,
      // An erasure of the subject then covers this copy of the input too.
      subject: spec.subject,
      correlationId: spec.correlationId,
      startedBy: `run:${runId}`,
      chain: chainAfter(runId, spec.chain),
      trace: traceOf(run),
      unattended: true,
    };
    await runStore.write((transaction) => admission.admit(transaction, [draft]));
  }
}
