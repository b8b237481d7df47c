import type { Action, EventWait, RequestKind } from '@penstock/graph';
import type { Json, JsonObject } from '@penstock/json';
import type { Redactor, Trace } from '@penstock/service-kit';
import type { RunIdentity } from '../../runs/store/run';

// What a graph's steps need from the features above this layer. The wiring passes those in.

export interface Question {
  /** The run's, if it redacts values. People see none of those. */
  redactor?: Redactor | undefined;
  run: RunIdentity;
  invocationId: string;
  /** Names the step within its run. The same step opens one request. */
  step: string;
  kind: RequestKind;
  options: unknown;
  isDetached: boolean;
  /** From `penstock.yaml`. 0 is never. */
  defaultExpiryHours?: number | undefined;
  trace: Trace;
}

/** Who sends a message. The same key queues one message. */
export interface MessageOrigin {
  /** The run's, if it redacts values. People see none of those. */
  redactor?: Redactor | undefined;
  organizationId: string;
  run?: RunIdentity;
  key: string;
  trace: Trace;
}

export interface PeoplePort {
  /** Opens a request for people, and gives its id. */
  ask(question: Question): Promise<{ id: string }>;
  /** Queues a message, and gives its delivery's id. */
  notify(origin: MessageOrigin, options: JsonObject): Promise<string>;
}

type SubjectActionKind = 'write-status' | 'set-subject-key' | 'apply-order-status';

export type SubjectAction<Kind extends SubjectActionKind = SubjectActionKind> = Extract<
  Action,
  { kind: Kind }
>;

export type ActingRun = RunIdentity & { redactor?: Redactor | undefined };

export interface SubjectsPort {
  /** With the same effect key, doing an action again changes nothing. */
  perform(run: ActingRun, action: SubjectAction, effect: string): Promise<JsonObject>;
}

/** The next event that a step would take. */
export interface EventSearch extends Pick<EventWait, 'resource' | 'types'> {
  run: RunIdentity;
  since: Date;
  /** The step's deadline, if it has one. */
  until: Date | undefined;
  exceptIds: string[];
  /** If no such event is there and the deadline is still to come, the step with this number is signalled. */
  watch: number;
}

export interface ResourcesPort {
  /** The payload is JSON text, which may be sealed. */
  nextEvent(
    search: EventSearch,
  ): Promise<{ eventId: string; type: string; payload: string } | 'watching' | 'timed out'>;
}

export interface MeasuresPort {
  /** By default the measure is about the run's subject, or else the run, and has the effect's key as its id. */
  recordFor(
    run: ActingRun,
    measure: Json,
    effect: { key: string | undefined; trace: Trace },
  ): Promise<void>;
}
