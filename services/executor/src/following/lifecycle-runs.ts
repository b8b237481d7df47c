import { fromBinary } from '@bufbuild/protobuf';
import { timestampMs } from '@bufbuild/protobuf/wkt';
import { EventSchema, RunKind, type Event, type RunDocument } from '@penstock/api';
import { parseJson, parseOwnJson, type JsonObject } from '@penstock/json';
import { eventTypeOf, type Delivery } from '@penstock/service-kit';
import type { Catalog } from '../catalog/catalog';
import type { CompiledPipeline } from '../catalog/compile';
import type { Arrival, EventIntake } from '../intake/events';
import { chainAfter } from '../ledger/run';

/** Starts the graph whose trigger is a lifecycle event, if the event's organization has one. */
export async function startFromLifecycle(
  { catalog, intake }: { catalog: Catalog; intake: EventIntake },
  delivery: Delivery,
): Promise<void> {
  const { organizationId, type } = eventTypeOf(delivery.subject);
  const pipeline = await catalog.pipelineOn({ organizationId }, type);
  if (!pipeline) return;
  const { organizationName } = await catalog.environment({ organizationId });
  const arrival = arrivalOf(delivery, { pipeline, organizationName });
  if (arrival) await intake.accept(arrival, delivery.payload.length);
}

interface Listener {
  pipeline: CompiledPipeline;
  organizationName: string;
}

function arrivalOf(
  delivery: Delivery,
  { pipeline, organizationName }: Listener,
): Arrival | undefined {
  const event = fromBinary(EventSchema, delivery.payload);
  const { id, organizationId, type, detail, occurredAt } = event;
  if (detail.case !== 'runChanged' && detail.case !== 'stepsChanged') return undefined;
  const { runId, pipelineId, rootId, depth } = detail.value;
  const isOlder = occurredAt !== undefined && timestampMs(occurredAt) < pipeline.createdAt;
  const news = newsOf(event);
  if (pipelineId === pipeline.id || isOlder || !news) return undefined;
  return {
    organizationId,
    organizationName,
    id,
    events: [{ type, payload: { runId, pipelineId, ...news }, pipeline }],
    startedBy: `run:${runId}`,
    trace: delivery.trace,
    chain: chainAfter(runId, rootId ? { rootId, depth } : undefined),
  };
}

/** What the listener is told, or `undefined` for an event that wakes nobody. */
function newsOf({ detail }: Event): JsonObject | undefined {
  if (detail.case === 'stepsChanged') return { steps: parseJson(detail.value.stepsJson || '[]') };
  if (detail.case !== 'runChanged' || detail.value.kind === RunKind.TEST) return undefined;
  const text = detail.value.runJson || 'null';
  const run = parseOwnJson<RunDocument | null>(text);
  // A run that a chain's limit refused would otherwise carry the chain on by failing.
  if (run?.status === 'FAILED' && run.startedAt === null) return undefined;
  return { run: parseJson(text) };
}
