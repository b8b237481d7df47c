import type { MessageInitShape } from '@bufbuild/protobuf';
import type { RuleViolation, StatusEntry } from '@penstock/graph';
import { parseJson, parseOwnJson, printJson, type Json, type JsonObject } from '@penstock/json';
import { codeFields, codeMembers } from './code-members';
import {
  DeadLetterState,
  RunKind,
  RunStatus,
  StepStatus,
  type RelatedRun,
  type Run,
  type RunSchema,
  type Step as StepMessage,
  type StepSchema,
  type RuleViolation as ViolationMessage,
} from './gen/penstock/common/v1/run_pb';
import type { RelatedRunDocument, RunDocument, StepDocument } from './run-document';
import {
  DEAD_LETTER_STATES,
  RUN_KINDS,
  RUN_STATUSES,
  STEP_STATUSES,
  subjectDocument,
} from './run-values';
import { isoOf, timestampOf } from './timestamps';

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
    violations: run.violations.map(({ code, field, message, severity }) => ({
      code: text(code),
      field: text(field),
      message: text(message),
      severity,
    })),
    errorClass: run.errorClass ?? '',
    statusEntries: run.statusEntries.map(statusEntryMessage),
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
    eventId: run.eventId ?? '',
    parentId: run.parentId ?? '',
    rootId: run.rootId ?? '',
    depth: run.depth,
    rerunOf: run.rerunOf ?? '',
    dueAt: timestampOf(run.dueAt),
    late: run.late,
    lastFailure: text(run.lastFailure),
    deadLetter: DeadLetterState[run.deadLetter ?? 'UNSPECIFIED'],
    children: run.children.map(relatedMessage),
    reruns: run.reruns.map(relatedMessage),
    timeline: run.timeline.map(({ status, at }) => ({
      status: RunStatus[status],
      at: timestampOf(at),
    })),
    pausedBy: run.pausedBy,
    candidate: run.candidate,
    candidateNumber: run.candidateNumber,
    indexJson: jsonText(run.index ?? null),
    ...codeFields(run),
  };
}

function stepMessage(step: StepDocument): MessageInitShape<typeof StepSchema> {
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
    startedAt: timestampOf(step.startedAt),
    nextAttemptAt: timestampOf(step.nextAttemptAt),
    maxAttempts: step.maxAttempts,
    attempts: step.attempts?.map(({ startedAt, durationMs, error }) => ({
      startedAt: timestampOf(startedAt),
      durationMs,
      error: text(error),
    })),
  };
}

export function runDocument(run: Run | undefined): RunDocument {
  if (!run) throw new TypeError('The answer holds no run');
  return {
    id: run.id,
    pipelineId: run.pipelineId || null,
    pipelineKey: run.pipelineKey || null,
    version: run.version || null,
    status: nameIn(RUN_STATUSES, RunStatus[run.status]),
    input: jsonValue(run.inputJson),
    output: jsonValue(run.outputJson),
    reasons: run.reasons,
    violations: run.violations.map(violationDocument),
    errorClass: run.errorClass || null,
    statusEntries: run.statusEntries.map(statusEntryDocument),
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
    kind: nameIn(RUN_KINDS, RunKind[run.kind]),
    trigger: run.trigger || null,
    startedBy: run.startedBy,
    eventId: run.eventId || null,
    parentId: run.parentId || null,
    rootId: run.rootId || null,
    depth: run.depth,
    rerunOf: run.rerunOf || null,
    dueAt: isoOf(run.dueAt),
    late: run.late,
    lastFailure: run.lastFailure || null,
    deadLetter: run.deadLetter ? nameIn(DEAD_LETTER_STATES, DeadLetterState[run.deadLetter]) : null,
    children: run.children.map(relatedDocument),
    reruns: run.reruns.map(relatedDocument),
    timeline: run.timeline.map(({ status, at }) => ({
      status: nameIn(RUN_STATUSES, RunStatus[status]),
      at: isoOf(at) ?? '',
    })),
    ...codeMembers(run),
    ...(run.pausedBy && { pausedBy: run.pausedBy }),
    ...(run.candidate !== undefined && { candidate: run.candidate }),
    ...(run.candidateNumber > 0 && { candidateNumber: run.candidateNumber }),
    ...(run.indexJson && { index: parseOwnJson<JsonObject>(run.indexJson) }),
  };
}

function stepDocument(step: StepMessage): StepDocument {
  const status = nameIn(STEP_STATUSES, StepStatus[step.status]);
  const startedAt = isoOf(step.startedAt);
  const attempts = step.attempts.map((attempt) => ({
    startedAt: isoOf(attempt.startedAt) ?? '',
    durationMs: attempt.durationMs,
    error: attempt.error || null,
  }));
  const nextAttemptAt = isoOf(step.nextAttemptAt);
  return {
    ...(nextAttemptAt && { nextAttemptAt, maxAttempts: step.maxAttempts }),
    nodeId: step.nodeId,
    type: step.type,
    status,
    branch: step.branch || null,
    output: jsonValue(step.outputJson),
    error: status === 'FAILED' ? step.error : step.error || null,
    logs: step.logs,
    durationMs: step.durationMs,
    ...(step.within && { within: { nodeId: step.within.nodeId, index: step.within.index } }),
    ...(startedAt && { startedAt, attempts }),
  };
}

function relatedMessage({ id, pipelineKey, status }: RelatedRunDocument) {
  return { id, pipelineKey: pipelineKey ?? '', status: RunStatus[status] };
}

function relatedDocument({ id, pipelineKey, status }: RelatedRun): RelatedRunDocument {
  return { id, pipelineKey, status: nameIn(RUN_STATUSES, RunStatus[status]) };
}

export function statusEntryMessage({ statusTag, name, phase }: StatusEntry) {
  return { statusTag: text(statusTag), name: text(name), phase: text(phase) };
}

export function statusEntryDocument(entry: Required<Omit<StatusEntry, 'identifier'>>): StatusEntry {
  const { statusTag, name, phase } = entry;
  return phase ? { statusTag, name, phase } : { statusTag, name };
}

export function violationDocument({
  code,
  field,
  message,
  severity,
}: ViolationMessage): RuleViolation {
  return {
    code,
    field: field || null,
    message,
    severity: severity === 'warning' ? severity : 'error',
  };
}

function nameIn<Name extends string>(names: readonly Name[], sent: string | undefined): Name {
  const name = names.find((each) => each === sent);
  if (!name) throw new TypeError(`The answer holds none of ${names.join(', ')}`);
  return name;
}
