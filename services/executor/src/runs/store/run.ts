import {
  CYCLE_PIPELINE,
  MAIN_HANDLER,
  type CodeDefinition,
  type DurableMembers,
  type FinalStatus,
  type RunDocument,
  type RunStatusName,
  type Side,
  type SubjectDocument,
} from '@penstock/api';
import type { Edition, EmittedEvent, RuleViolation, StatusEntry } from '@penstock/graph';
import type { Json, JsonObject } from '@penstock/json';
import { traceFrom, type Trace, type TraceHeaders } from '@penstock/service-kit';
import { validate as isUuid } from 'uuid';
import { costOf, type RunMetadata } from './metadata';
import type { Stage } from './stages';
import type { Surfaces } from './surfaces';

/** Where a code run was started. */
export interface CodeTarget {
  kind: CodeDefinition['kind'];
  handler: string;
  key: string | null;
}

/** Whether it is a workflow's own run, and not a signal or a query. */
export function isWorkflowRun(target: CodeTarget | undefined): boolean {
  return target?.kind === 'workflow' && target.handler === MAIN_HANDLER;
}

/** What someone has asked of a live run. `drop` kills it, and records it as cancelled. */
export type RequestedAction = 'pause' | 'resume' | 'cancel' | 'drop' | 'kill';

/** Whether it has Restate kill the run, which then compensates nothing. */
export function isKill(
  requestedAction: RequestedAction | null,
): requestedAction is 'drop' | 'kill' {
  return requestedAction === 'drop' || requestedAction === 'kill';
}

export function isStop(requestedAction: RequestedAction | null): boolean {
  return requestedAction === 'cancel' || isKill(requestedAction);
}

/** `$event`. */
export type EventSpec = {
  id: string;
  type: string;
  headers: Record<string, string>;
  /** Only for a webhook. */
  query?: Record<string, string | string[]>;
};

export interface Chain {
  rootId: string;
  depth: number;
}

/** What is settled when a run is accepted. Stored rows and Restate's journals hold this shape. */
export interface RunSpec extends Side {
  organizationName: string;
  pipelineKey: string;
  version: number;
  trigger: string;
  startedBy: string;
  subject: SubjectDocument | null;
  correlationId: string | null;
  /** The run's own span, which is the parent of all its steps. */
  trace: TraceHeaders;
  traceId: string;
  event?: EventSpec | undefined;
  /** Unset for a run that starts a chain. */
  chain?: Chain | undefined;
  /** Unset for a graph's run. */
  code?: CodeTarget | undefined;
  /**
   * `lanes` are the concurrency groups in which the parent and its ancestors hold a slot. Without an awakeable, it
   * was started by a helper, or by one of Restate's clients.
   */
  parent?: { id: string; awakeableId?: string; lanes: string[] } | undefined;
  surfaces?: Surfaces | undefined;
  rerunOf?: string | undefined;
  /** Who asked for the replay or the reset. `startedBy` is that of the run which it repeats. */
  rerunBy?: string | undefined;
  due?: { at: string; late: boolean } | undefined;
  /** Nobody waits for it, so its failure makes it a dead letter. */
  unattended: boolean;
  /** It proposes a change, and is to send, ask and bind nothing. */
  isDry?: true | undefined;
  effects: EffectSpec;
  /** A random text that only `idempotencyKeyOf` shows. Unset if release 0.1.0 accepted the run. */
  salt?: string | undefined;
  /** Set if its organization redacted values when it was accepted. What it needs of those is sealed. */
  redactPaths?: string[] | undefined;
  /** Set if its pipeline has an index. */
  index?: JsonObject | undefined;
  /** Set if its scenario's `measure` is to be called, this long after its end. */
  measure?: { afterMs: number; definitionHash: string } | undefined;
  /** Its stored input lacks something: a redacted value or, after an erasure, everything. */
  lacksInput?: 'redacted' | 'erased' | undefined;
}

/**
 * The key under which Restate has a run. Any worker that knew it could read or cancel the run, so
 * the run's id alone must not give it away.
 */
export function idempotencyKeyOf({ id, spec: { salt } }: Pick<Run, 'id' | 'spec'>): string {
  return salt ? `${id}.${salt}` : id;
}

/** The reverse of `idempotencyKeyOf`. It gives `undefined` for a key that code has chosen. */
export function runIdIn(idempotencyKey = ''): string | undefined {
  const [id] = idempotencyKey.split('.');
  return isUuid(id) ? id : undefined;
}

/**
 * Where in a lineage an effect happens: in which child, and for which element of a `for-each`. An
 * edit may filter a list or reshape its elements, so an element is known in two ways.
 */
export interface EffectContext {
  byValue: string;
  byPosition: string;
}

/** How a run's effects are told from, and matched with, those of the runs that it replays. */
export interface EffectSpec {
  lineage: string;
  /** Its effects are named within this. A replay has that of the run which it repeats. */
  context: EffectContext;
  /** The ids and start times of its ancestors, which may have come down in its input. */
  volatile: string[];
  /** An earlier run may have left results. */
  recalls: boolean;
  /** A person has asked to reuse them despite any hazard. */
  isForced?: true | undefined;
  /** A later run may need this one's. */
  keeps: boolean;
  /** Its lineage records whatever makes a plain replay unsafe. Unset if release 0.1.0 began it. */
  recordsHazards?: true;
  /** The edition of the graph language when the lineage began. It is unset for edition 1. */
  edition?: Edition;
}

/** How a run ended. This is the output that Restate records. */
export interface Outcome {
  status: FinalStatus;
  output: Json;
  reasons: string[];
  /** Unset if there are none. */
  violations?: RuleViolation[];
  errorClass: string | null;
  statusEntries: StatusEntry[];
  emittedEvents: EmittedEvent[];
  /** The indexes of the status entries that the run has already written to its subject. */
  written: number[];
  /** Only for a child: the first step whose failure it went on from. */
  handledFailure?: string;
}

/** An outcome with one reason, and without an output, status entries or events. */
export function outcomeWithout(status: FinalStatus, errorClass: string, reason: string): Outcome {
  const nothing = { output: null, statusEntries: [], emittedEvents: [], written: [] };
  return { status, errorClass, reasons: [reason], ...nothing };
}

export interface RunIdentity {
  id: string;
  organizationId: string;
  pipelineId: string;
  concurrencyGroup: string | null;
  spec: RunSpec;
}

export interface RunState {
  /** Null once the run has ended. */
  stage: Stage | null;
  status: RunStatusName;
  invocationId: string | null;
  requestedAction: RequestedAction | null;
  /** When the requested action is next to be acted on. Null once Restate has been told. */
  actionDueAt: Date | null;
  lastFailure: string | null;
  deadLetter: DurableMembers['deadLetter'];
  startedAt: Date | null;
  finishedAt: Date | null;
  outcome: Outcome | null;
  metadata: RunMetadata | null;
}

export interface Run extends RunIdentity, RunState {
  /** Counts the events that have told of the run. */
  revision: number;
}

export function traceOf({ spec }: Pick<Run, 'spec'>): Trace {
  return traceFrom((name) => spec.trace[name]);
}

/** Whatever a cycle starts is a dry run, and so is all below that. */
export function isDryBelow({ spec }: Pick<Run, 'spec'>): true | undefined {
  return spec.pipelineKey === CYCLE_PIPELINE || spec.isDry;
}

/** The chain as it is for a run that this one gives rise to. */
export function chainAfter(id: string, chain: Chain | undefined): Chain {
  return { rootId: chain?.rootId ?? id, depth: (chain?.depth ?? 0) + 1 };
}

/** A run in its REST shape, without its steps. */
export function toRunDocument(run: Run, input: Json = null): RunDocument {
  const { spec, outcome, metadata } = run;
  const pauseReason = run.status === 'PAUSED' ? metadata?.pauseReason : undefined;
  return {
    id: run.id,
    pipelineId: run.pipelineId,
    pipelineKey: spec.pipelineKey,
    version: spec.version,
    status: run.status,
    input,
    output: outcome?.output ?? null,
    reasons: outcome?.reasons ?? (pauseReason ? [pauseReason.reason] : []),
    violations: outcome?.violations ?? [],
    errorClass: outcome?.errorClass ?? pauseReason?.errorClass ?? null,
    statusEntries: outcome?.statusEntries ?? [],
    emittedEvents: outcome?.emittedEvents ?? [],
    steps: [],
    subject: spec.subject,
    correlationId: spec.correlationId,
    traceId: spec.traceId,
    startedAt: run.startedAt?.toISOString() ?? null,
    finishedAt: run.finishedAt?.toISOString() ?? null,
    kind: 'DURABLE',
    trigger: spec.trigger || null,
    startedBy: spec.startedBy,
    eventId: spec.event?.id ?? null,
    parentId: spec.parent?.id ?? null,
    rootId: spec.chain?.rootId ?? null,
    depth: spec.chain?.depth ?? 0,
    rerunOf: spec.rerunOf ?? null,
    dueAt: spec.due?.at ?? null,
    late: spec.due?.late ?? false,
    lastFailure: run.lastFailure,
    deadLetter: run.deadLetter,
    children: [],
    reruns: [],
    timeline: [],
    handler: spec.code?.handler ?? null,
    targetKey: spec.code?.key ?? null,
    progress: metadata?.progress ?? null,
    summary: (run.status === 'SUCCEEDED' && metadata?.summary) || null,
    cost: costOf(metadata?.spend),
    ...(run.status === 'PAUSED' &&
      !pauseReason &&
      metadata?.pausedBy && { pausedBy: metadata.pausedBy }),
    ...(spec.candidate !== undefined && { candidate: spec.candidate }),
    ...(spec.candidateNumber && { candidateNumber: spec.candidateNumber }),
    ...(spec.index && { index: spec.index }),
  };
}
