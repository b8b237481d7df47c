import {
  type DurableMembers,
  type FinalStatus,
  type RunDocument,
  type RunStatusName,
  type SubjectDocument,
} from '@penstock/api';
import type { EmittedEvent, StatusEntry } from '@penstock/graph';
import type { Json } from '@penstock/json';
import { traceFrom, type Trace, type TraceHeaders } from '@penstock/service-kit';

/**
 * Where a live run is on its way through the executor.
 *
 *     held ──▶ ready ──▶ handing ──▶ working ──▶ resting
 *               ▲▼
 *             paused
 *
 * A `held` run waits for a slot in its lane, and a `ready` one for its organization's turn. From
 * `handing` on, Restate may have it. A `resting` run has slept or waited, and so no longer counts
 * against its organization's share.
 */
export type Stage = 'held' | 'ready' | 'paused' | 'handing' | 'working' | 'resting';

/** What someone has asked of a live run. `drop` kills it, and records it as cancelled. */
export type Wish = 'pause' | 'resume' | 'cancel' | 'drop' | 'kill';

/** `$event`. */
export type EventFacts = { id: string; type: string; headers: Record<string, string> };

export interface Chain {
  rootId: string;
  depth: number;
}

/** What is settled when a run is accepted. Stored rows and Restate's journals hold this shape. */
export interface RunFacts {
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
  event?: EventFacts | undefined;
  /** Unset for a run that starts a chain. */
  chain?: Chain | undefined;
  /** `lanes` are those in which the parent and its ancestors hold a slot. */
  parent?: { id: string; awakeableId: string; lanes: string[] } | undefined;
  rerunOf?: string | undefined;
  due?: { at: string; late: boolean } | undefined;
  /** Nobody waits for it, so its failure makes it a dead letter. */
  unattended: boolean;
  effects: EffectFacts;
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
export interface EffectFacts {
  lineage: string;
  /** Its effects are named within this. A replay has that of the run which it repeats. */
  context: EffectContext;
  /** The ids and start times of its ancestors, which may have come down in its input. */
  volatile: string[];
  /** An earlier run may have left results. */
  recalls: boolean;
  /** A later run may need this one's. */
  keeps: boolean;
}

/** How a run ended. This is the output that Restate records. */
export interface Outcome {
  status: FinalStatus;
  output: Json;
  reasons: string[];
  errorClass: string | null;
  statusEntries: StatusEntry[];
  emittedEvents: EmittedEvent[];
  /** The indexes of the status entries that the run has already written to its subject. */
  written: number[];
}

export function outcomeWithout(status: FinalStatus, errorClass: string, reason: string): Outcome {
  const nothing = { output: null, statusEntries: [], emittedEvents: [], written: [] };
  return { status, errorClass, reasons: [reason], ...nothing };
}

export interface RunIdentity {
  id: string;
  organizationId: string;
  pipelineId: string;
  lane: string | null;
  facts: RunFacts;
}

export interface RunState {
  /** Null once the run has ended. */
  stage: Stage | null;
  status: RunStatusName;
  invocationId: string | null;
  wish: Wish | null;
  /** When the wish is next to be acted on. Null once Restate has been told. */
  wishDueAt: Date | null;
  lastFailure: string | null;
  deadLetter: DurableMembers['deadLetter'];
  startedAt: Date | null;
  finishedAt: Date | null;
  outcome: Outcome | null;
}

export interface Run extends RunIdentity, RunState {
  /** Counts the events that have told of the run. */
  revision: number;
}

export function traceOf({ facts }: Pick<Run, 'facts'>): Trace {
  return traceFrom((name) => facts.trace[name]);
}

/** The chain as it is for a run that this one gives rise to. */
export function chainAfter(id: string, chain: Chain | undefined): Chain {
  return { rootId: chain?.rootId ?? id, depth: (chain?.depth ?? 0) + 1 };
}

/** A run in its REST shape, without its steps. */
export function documentOf(run: Run, input: Json = null): RunDocument {
  const { facts, outcome } = run;
  return {
    id: run.id,
    pipelineId: run.pipelineId,
    pipelineKey: facts.pipelineKey,
    version: facts.version,
    status: run.status,
    input,
    output: outcome?.output ?? null,
    reasons: outcome?.reasons ?? [],
    errorClass: outcome?.errorClass ?? null,
    statusEntries: outcome?.statusEntries ?? [],
    emittedEvents: outcome?.emittedEvents ?? [],
    steps: [],
    subject: facts.subject,
    correlationId: facts.correlationId,
    traceId: facts.traceId,
    startedAt: run.startedAt?.toISOString() ?? null,
    finishedAt: run.finishedAt?.toISOString() ?? null,
    kind: 'DURABLE',
    trigger: facts.trigger,
    startedBy: facts.startedBy,
    eventId: facts.event?.id ?? null,
    parentId: facts.parent?.id ?? null,
    rootId: facts.chain?.rootId ?? null,
    depth: facts.chain?.depth ?? 0,
    rerunOf: facts.rerunOf ?? null,
    dueAt: facts.due?.at ?? null,
    late: facts.due?.late ?? false,
    lastFailure: run.lastFailure,
    deadLetter: run.deadLetter,
    children: [],
    reruns: [],
    timeline: [],
  };
}
