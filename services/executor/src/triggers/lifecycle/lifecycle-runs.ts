import { fromBinary } from '@bufbuild/protobuf';
import { timestampMs } from '@bufbuild/protobuf/wkt';
import {
  EventSchema,
  RunKind,
  type Event,
  type IngestService,
  type RunDocument,
} from '@penstock/api';
import { parseJson, parseOwnJson, type JsonObject } from '@penstock/json';
import { derivedId, eventTypeOf, type Delivery, type Peer } from '@penstock/service-kit';
import type { RunReader } from '../../runs/store/reader';
import { chainAfter } from '../../runs/store/run';
import type { Catalog } from '../../shared/catalog/catalog';
import type { CompiledPipeline } from '../../shared/catalog/compile';
import type { Arrival, EventIntake } from '../events/intake';

export interface LifecycleDependencies {
  catalog: Catalog;
  intake: EventIntake;
  reader: RunReader;
  history: Peer<typeof IngestService>;
}

/** Starts the pipelines of an event's organization whose trigger is that lifecycle event. */
export async function startFromLifecycle(
  { catalog, intake, reader, history }: LifecycleDependencies,
  delivery: Delivery,
): Promise<void> {
  const { organizationId, type } = eventTypeOf(delivery.subject);
  const listeners = await catalog.pipelinesOn({ organizationId }, type);
  if (listeners.length === 0) return;
  const { organizationName } = await catalog.environment({ organizationId });
  const event = fromBinary(EventSchema, delivery.payload);
  const changed = event.detail.case === 'runChanged' ? event.detail.value : undefined;
  // The event of a large run has only its ids. History was given that run first.
  if (changed && !changed.runJson) {
    const summary = await history(delivery.trace, (client, options) =>
      client.summarizeRun({ organizationId, runId: changed.runId }, options),
    );
    changed.runJson = summary.runJson;
  }
  const own = await ownersOf(reader, event);
  const others = listeners.filter(({ id }) => !own.includes(id));
  const arrival = arrivalOf(event, delivery, { listeners: others, organizationName });
  if (arrival) await intake.accept(arrival, delivery.payload.length);
}

/**
 * The pipelines whose own an event is: its run's, and those of the runs above that, as of a turn's
 * caller.
 */
async function ownersOf(reader: RunReader, { organizationId, detail }: Event) {
  if (!detail.value || !('pipelineId' in detail.value)) return [];
  const { runId, pipelineId, depth } = detail.value;
  const owners = [pipelineId];
  for (let id = depth > 0 ? runId : undefined; id;) {
    const run = await reader.find(organizationId, id);
    if (run) owners.push(run.pipelineId);
    // A delayed send has a parent, and starts a chain of its own.
    id = run?.spec.chain && run.spec.parent?.id;
  }
  return owners;
}

interface Audience {
  listeners: CompiledPipeline[];
  organizationName: string;
}

function arrivalOf(
  event: Event,
  delivery: Delivery,
  { listeners, organizationName }: Audience,
): Arrival | undefined {
  const { id, organizationId, type, detail, occurredAt } = event;
  if (!detail.value || !('pipelineId' in detail.value)) return undefined;
  const { runId, pipelineId, rootId, depth } = detail.value;
  const at = occurredAt ? timestampMs(occurredAt) : Infinity;
  const pipelines = listeners.filter((each) => each.createdAt <= at);
  const details = detailsOf(event);
  if (pipelines.length === 0 || !details) return undefined;
  return {
    organizationId,
    organizationName,
    // A caller may publish under the lifecycle event's own id, which for a gate is its run's.
    id: derivedId(organizationId, `lifecycle/${id}`),
    events: [{ type, payload: { runId, pipelineId, ...details }, trigger: type, pipelines }],
    startedBy: runId ? `run:${runId}` : 'hitl',
    trace: delivery.trace,
    chain: runId ? chainAfter(runId, rootId ? { rootId, depth } : undefined) : undefined,
  };
}

/** What the listener is told, or `undefined` for an event that wakes nobody. */
function detailsOf({ detail }: Event): JsonObject | undefined {
  if (detail.case === 'requestChanged') return parseOwnJson(detail.value.outcomeJson);
  if (detail.case === 'stepsChanged') return { steps: parseJson(detail.value.stepsJson || '[]') };
  if (detail.case !== 'runChanged' || detail.value.kind === RunKind.TEST) return undefined;
  const text = detail.value.runJson || 'null';
  const run = parseOwnJson<RunDocument | null>(text);
  // A run that a chain's limit refused would otherwise carry the chain on by failing.
  if (run?.errorClass === 'chain_limit' && run.startedAt === null) return undefined;
  return { run: parseJson(text) };
}
