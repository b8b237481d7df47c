import { STEP_EVENTS, timestampOf, versionRunBy, type PlacedStep } from '@penstock/api';
import { printJson } from '@penstock/json';
import type { NewEvent } from '@penstock/service-kit';
import type { RunIdentity } from './run';

/** The events that tell of a durable run's steps: one for each status among them. */
export function stepEvents(
  { id: runId, organizationId, pipelineId, spec }: RunIdentity,
  steps: PlacedStep[],
  { at, idOf }: { at: Date; idOf: (type: string) => string },
): NewEvent[] {
  return [...new Set(steps.map(({ status }) => status))].map((status) => {
    const type = STEP_EVENTS[status];
    const stepsJson = printJson(steps.filter((step) => step.status === status));
    const value = { runId, pipelineId, version: versionRunBy(spec), stepsJson, ...spec.chain };
    return {
      id: idOf(type),
      organizationId,
      type,
      occurredAt: timestampOf(at),
      detail: { case: 'stepsChanged', value },
    };
  });
}
