import { SpanStatusCode, type Attributes, type Span } from '@opentelemetry/api';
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
    'penstock.pipeline.key': pipelineKey,
    'penstock.pipeline.version': version,
  };
  if (subject) {
    attributes['penstock.subject.type'] = subject.type;
    attributes['penstock.subject.id'] = subject.id;
  }
  return attributes;
}

export function labelStep(
  span: Span,
  run: Attributes,
  step: Pick<Step, 'nodeId' | 'type' | 'branch'>,
): void {
  span.setAttributes(run);
  span.setAttribute('penstock.node.id', step.nodeId);
  span.setAttribute('penstock.node.type', step.type);
  if (step.branch !== null) span.setAttribute('penstock.step.branch', step.branch);
}

/** Notes how a step or a run ended. A rule that says no has worked, so that is no error. */
export function markOutcome(span: Span, errorClass: string | null): void {
  if (errorClass === null) return;
  span.setAttribute('penstock.error.class', errorClass);
  // The message may quote the payload, so it stays out of the span.
  if (errorClass !== 'rejected') {
    span.setStatus({ code: SpanStatusCode.ERROR, message: errorClass });
  }
}
