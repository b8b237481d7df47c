import type { MessageInitShape } from '@bufbuild/protobuf';
import type { EmittedEvent, StatusEntry, Step } from '@penstock/graph';
import { parseJson, printJson, type Json } from '@penstock/json';
import {
  RunKind,
  RunStatus,
  StepStatus,
  type Run,
  type RunSchema,
  type Step as StepMessage,
  type StepSchema,
} from './gen/penstock/common/v1/run_pb';
import { isoOf, timestampOf } from './timestamps';

export const RUN_STATUSES = ['SUCCEEDED', 'FAILED', 'CANCELLED'] as const;

export interface SubjectDocument {
  type: string;
  id: string;
  keys?: Record<string, string>;
}

/** A run in its REST shape, which is also how it travels in an event and lies in history. */
export interface RunDocument {
  id: string;
  pipelineId: string | null;
  pipelineKey: string | null;
  version: number | null;
  status: (typeof RUN_STATUSES)[number];
  input: Json;
  output: Json;
  reasons: string[];
  errorClass: string | null;
  statusEntries: StatusEntry[];
  emittedEvents: EmittedEvent[];
  steps: Step[];
  subject: SubjectDocument | null;
  correlationId: string | null;
  traceId: string | null;
  startedAt: string | null;
  finishedAt: string | null;
  kind: 'GATE' | 'TEST';
  trigger: string | null;
  startedBy: string;
}

/** A protobuf string is UTF-8, so outside JSON text a lone surrogate becomes U+FFFD. */
const text = (value: string | null | undefined) => value?.toWellFormed() ?? '';

const jsonText = (value: Json) => (value === null ? '' : printJson(value));

const jsonValue = (json: string) => (json === '' ? null : parseJson(json));

export function runMessage(run: RunDocument): MessageInitShape<typeof RunSchema> {
  return {
    id: run.id,
    pipelineId: run.pipelineId ?? '',
    pipelineKey: run.pipelineKey ?? '',
    version: run.version ?? 0,
    status: RunStatus[run.status],
    inputJson: jsonText(run.input),
    outputJson: jsonText(run.output),
    reasons: run.reasons.map(text),
    errorClass: run.errorClass ?? '',
    statusEntries: run.statusEntries.map(({ statusTag, name, phase }) => ({
      statusTag: text(statusTag),
      name: text(name),
      phase: text(phase),
    })),
    emittedEvents: run.emittedEvents.map(({ eventType, payload }) => ({
      eventType: text(eventType),
      payloadJson: printJson(payload),
    })),
    steps: run.steps.map(stepMessage),
    subject: run.subject ?? undefined,
    correlationId: run.correlationId ?? '',
    traceId: run.traceId ?? '',
    startedAt: timestampOf(run.startedAt),
    finishedAt: timestampOf(run.finishedAt),
    kind: RunKind[run.kind],
    trigger: run.trigger ?? '',
    startedBy: run.startedBy,
  };
}

function stepMessage(step: Step): MessageInitShape<typeof StepSchema> {
  return {
    nodeId: text(step.nodeId),
    type: step.type,
    status: StepStatus[step.status],
    branch: text(step.branch),
    outputJson: jsonText(step.output),
    error: text(step.error),
    logs: step.logs.map(text),
    durationMs: step.durationMs,
    within: step.within && { nodeId: text(step.within.nodeId), index: step.within.index },
  };
}

export function runDocument(run: Run | undefined): RunDocument {
  const status = RUN_STATUSES.find((name) => RunStatus[name] === run?.status);
  if (!run || !status) throw new TypeError('The answer holds no run with a known status');
  return {
    id: run.id,
    pipelineId: run.pipelineId || null,
    pipelineKey: run.pipelineKey || null,
    version: run.version || null,
    status,
    input: jsonValue(run.inputJson),
    output: jsonValue(run.outputJson),
    reasons: run.reasons,
    errorClass: run.errorClass || null,
    statusEntries: run.statusEntries.map(({ statusTag, name, phase }) =>
      phase ? { statusTag, name, phase } : { statusTag, name },
    ),
    emittedEvents: run.emittedEvents.map(({ eventType, payloadJson }) => ({
      eventType,
      payload: jsonValue(payloadJson),
    })),
    steps: run.steps.map(stepDocument),
    subject: subjectDocument(run.subject),
    correlationId: run.correlationId || null,
    traceId: run.traceId || null,
    startedAt: isoOf(run.startedAt),
    finishedAt: isoOf(run.finishedAt),
    kind: run.kind === RunKind.TEST ? 'TEST' : 'GATE',
    trigger: run.trigger || null,
    startedBy: run.startedBy,
  };
}

function stepDocument(step: StepMessage): Step {
  const failed = step.status === StepStatus.FAILED;
  return {
    nodeId: step.nodeId,
    type: step.type,
    status: failed ? 'FAILED' : 'SUCCEEDED',
    branch: step.branch || null,
    output: jsonValue(step.outputJson),
    error: failed ? step.error : null,
    logs: step.logs,
    durationMs: step.durationMs,
    ...(step.within && { within: { nodeId: step.within.nodeId, index: step.within.index } }),
  };
}

/** `keys` is there only if it has members. */
export function subjectDocument(subject: SubjectDocument | undefined): SubjectDocument | null {
  if (!subject) return null;
  const { type, id, keys = {} } = subject;
  return Object.keys(keys).length > 0 ? { type, id, keys } : { type, id };
}

/** What the gate answers when a trigger has no enabled graph. */
export function skippedDocument(input: Json) {
  return { status: 'SKIPPED', output: input } as const;
}
