import { clone } from '@bufbuild/protobuf';
import { createClient, type Transport } from '@connectrpc/connect';
import {
  EventSchema,
  IngestService,
  LARGEST_UNSUMMARIZED,
  RUN_ENDED_EVENTS,
  runDigestOf,
  RunKind,
  timestampOf,
  type FinalStatus,
  type RunDocument,
} from '@penstock/api';
import {
  asService,
  type NewEvent,
  type ServiceContext,
  type ShrinkEvent,
} from '@penstock/service-kit';

const HAND_OVER_TIMEOUT_MS = 60_000;

export type EndedRun = RunDocument & { status: FinalStatus };

/** The one event of a run that ends in the call that starts it. It shares the run's id. */
export function runEndedEvent(organizationId: string, run: EndedRun, runJson: string): NewEvent {
  const ended = {
    runId: run.id,
    pipelineId: run.pipelineId ?? '',
    kind: RunKind[run.kind],
    runJson,
    digest: runJson.length <= LARGEST_UNSUMMARIZED ? runDigestOf(run) : undefined,
  };
  return {
    id: run.id,
    organizationId,
    type: RUN_ENDED_EVENTS[run.status],
    occurredAt: timestampOf(run.finishedAt),
    detail: { case: 'runChanged', value: ended },
  };
}

/**
 * Gives what is too large for the stream to history directly. The stream gets only a small event.
 */
export function handOverLargeEvent(context: ServiceContext, observability: Transport): ShrinkEvent {
  const ingest = createClient(IngestService, observability);
  return async (event, trace, signal) => {
    await ingest.recordEvent(
      { event },
      asService(context, { trace, signal, timeoutMs: HAND_OVER_TIMEOUT_MS }),
    );
    const small = clone(EventSchema, event);
    if (small.detail.case === 'runChanged') small.detail.value.runJson = '';
    if (small.detail.case === 'stepsChanged') small.detail.value.stepsJson = '';
    return small;
  };
}
