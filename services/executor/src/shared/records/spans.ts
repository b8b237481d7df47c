import { SpanStatusCode, type Attributes, type Span, type SpanStatus } from '@opentelemetry/api';
import type { SubjectDocument } from '@penstock/api';
import type { Step } from '@penstock/graph';

interface RunLabels {
  organizationName: string;
  pipelineKey: string | undefined;
  version: number | undefined;
  subject?: SubjectDocument | null | undefined;
}

/** These go on each span of a run, so that a search for any of them finds the step. */
export function runAttributes(id: string, labels: RunLabels): Attributes {
  const { organizationName, pipelineKey, version, subject } = labels;
  const attributes: Attributes = {
    'penstock.organization': organizationName,
    'penstock.run.id': id,
  };
  if (pipelineKey !== undefined) attributes['penstock.pipeline.key'] = pipelineKey;
  if (version !== undefined) attributes['penstock.pipeline.version'] = version;
  if (subject) {
    attributes['penstock.subject.type'] = subject.type;
    attributes['penstock.subject.id'] = subject.id;
  }
  return attributes;
}

/** What the span of a step, or of one of its attempts, says of it. */
export function stepLabels(
  run: Attributes,
  { nodeId, type, branch, within }: Pick<Step, 'nodeId' | 'type' | 'branch' | 'within'>,
  errorClass: string | null,
) {
  const attributes: Attributes = { ...run };
  attributes['penstock.node.id'] = nodeId;
  attributes['penstock.node.type'] = type;
  if (branch !== null) attributes['penstock.step.branch'] = branch;
  if (within) attributes['penstock.step.index'] = within.index;
  if (errorClass !== null) attributes['penstock.error.class'] = errorClass;
  return { attributes, status: statusOf(errorClass) };
}

/** Notes how a run ended. */
export function markOutcome(span: Span, errorClass: string | null): void {
  if (errorClass !== null) span.setAttribute('penstock.error.class', errorClass);
  const status = statusOf(errorClass);
  if (status) span.setStatus(status);
}

/** A rule that says no has worked, so that is no error. A message could quote the payload. */
function statusOf(errorClass: string | null): SpanStatus | undefined {
  if (errorClass === null || errorClass === 'rejected') return undefined;
  return { code: SpanStatusCode.ERROR, message: errorClass };
}
