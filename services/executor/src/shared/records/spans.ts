import { SpanStatusCode, type Attributes, type Span, type SpanStatus } from '@opentelemetry/api';
import { ATTR_ERROR_TYPE } from '@opentelemetry/semantic-conventions';
import type { RunDocument, SubjectDocument } from '@penstock/api';
import type { Step } from '@penstock/graph';
import { markFailed, type SpanTemplate } from '@penstock/service-kit';
import { LRUCache } from 'lru-cache';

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

type LabelledStep = Pick<Step, 'nodeId' | 'type' | 'branch' | 'within'>;

/** How the spans of one name have ended. */
interface Variant {
  kind: string;
  type: string;
  branch: string | null;
  errorClass: string | null;
  template: SpanTemplate;
}

/** Graphs may share a node's id, and a `switch` has any number of branches. */
const MOST_VARIANTS = 16;

/** By node id or pipeline key. */
const variants = new LRUCache<string, Variant[]>({
  maxSize: 16 * 1024 * 1024,
  sizeCalculation: (_, name) => MOST_VARIANTS * (512 + 4 * name.length),
});

function remembered(name: string, wanted: Omit<Variant, 'template'>, make: () => SpanTemplate) {
  let known = variants.get(name);
  for (const { kind, type, branch, errorClass, template } of known ?? []) {
    const isSameNode = kind === wanted.kind && type === wanted.type;
    if (isSameNode && branch === wanted.branch && errorClass === wanted.errorClass) return template;
  }
  if (!known) variants.set(name, (known = []));
  const template = make();
  if (known.push({ ...wanted, template }) > MOST_VARIANTS) known.shift();
  return template;
}

/** What the span of a step, or of one of its attempts, says of it. It is the same in most runs. */
export function stepTemplate(
  kind: 'step' | 'attempt',
  { nodeId, type, branch, within }: LabelledStep,
  errorClass: string | null,
): SpanTemplate {
  const make = () => {
    const attributes: Attributes = { 'penstock.node.id': nodeId, 'penstock.node.type': type };
    if (branch !== null) attributes['penstock.step.branch'] = branch;
    if (within) attributes['penstock.step.index'] = within.index;
    return templateOf(`${kind} ${nodeId}`, attributes, errorClass);
  };
  return within ? make() : remembered(nodeId, { kind, type, branch, errorClass }, make);
}

/** What the span of a gate's or a test's run says, besides `runAttributes`. */
export function runTemplate(
  run: Pick<RunDocument, 'pipelineKey' | 'status' | 'errorClass'>,
): SpanTemplate {
  const { status, errorClass } = run;
  const key = run.pipelineKey ?? 'draft';
  return remembered(key, { kind: 'run', type: status, branch: null, errorClass }, () =>
    templateOf(`run ${key}`, { 'penstock.run.status': status }, errorClass),
  );
}

function templateOf(name: string, attributes: Attributes, errorClass: string | null): SpanTemplate {
  if (errorClass !== null) attributes['penstock.error.class'] = errorClass;
  const status = statusOf(errorClass);
  if (status) attributes[ATTR_ERROR_TYPE] = status.message;
  return { name, attributes, status };
}

/** Notes how a run ended. */
export function markOutcome(span: Span, errorClass: string | null): void {
  if (errorClass !== null) span.setAttribute('penstock.error.class', errorClass);
  const status = statusOf(errorClass);
  if (status?.message) markFailed(span, status.message);
}

/** A rule that says no has worked, so that is no error. A message could quote the payload. */
function statusOf(errorClass: string | null): SpanStatus | undefined {
  if (errorClass === null || errorClass === 'rejected') return undefined;
  return { code: SpanStatusCode.ERROR, message: errorClass };
}
