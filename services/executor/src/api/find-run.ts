import { failedPrecondition, invalidField, notFound, type WaitRunRequest } from '@penstock/api';
import { isHiddenFrom, type Database, type MemberCall } from '@penstock/service-kit';
import { causeOfKey } from '../runs/admission/repeats';
import type { RunReader } from '../runs/store/reader';
import { runsCausedBy } from '../runs/store/rows';
import type { Run } from '../runs/store/run';
import { askerOf, type Catalog } from '../shared/catalog/catalog';
import { causeOfEvent } from '../triggers/events/intake';

/** Finds a run by its id, by its event's, or by the key that it was started with. */
export async function findRun(
  { database, catalog, reader }: { database: Database; catalog: Catalog; reader: RunReader },
  call: MemberCall,
  { run: known, pipeline: name, targetKey }: WaitRunRequest,
): Promise<Run> {
  const { organizationId } = call.caller;
  if (!known.value) throw invalidField('runId', 'Give a runId, an eventId or an idempotencyKey.');
  const { value } = known;
  if (known.case === 'runId') return reader.getFor(call, value);

  const pipeline = name ? await catalog.getPipeline(askerOf(call), name) : undefined;
  const isEvent = known.case === 'eventId';
  const cause = isEvent ? causeOfEvent(value) : causeOfKey(value);
  const runs = await database.use((sql) => runsCausedBy(sql, organizationId, cause));
  const [run, other] = runs
    .filter(({ spec }) => !isHiddenFrom(call, spec))
    .filter(({ pipelineId }) => !pipeline || pipelineId === pipeline.id)
    .filter(({ spec }) => !targetKey || spec.code?.key === targetKey);
  if (!run) {
    throw notFound(
      isEvent ? 'run that was started by the event' : 'run with the idempotency key',
      value,
    );
  }
  if (other) {
    const what = other.pipelineId === run.pipelineId ? 'target keys or handlers' : 'pipelines';
    throw failedPrecondition(`That started runs of several ${what}. Name one.`);
  }
  return run;
}
