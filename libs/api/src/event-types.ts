/** The type of the event that a run's end gives, by its status. */
export const RUN_ENDED_EVENTS = {
  SUCCEEDED: 'pipeline:run.completed',
  FAILED: 'pipeline:run.failed',
  CANCELLED: 'pipeline:run.cancelled',
  KILLED: 'pipeline:run.killed',
} as const;

export const RUN_EVENTS = {
  queued: 'pipeline:run.queued',
  started: 'pipeline:run.started',
  /** The run has begun or ceased to retry, or has reported progress or spend. */
  progress: 'pipeline:run.progress',
  paused: 'pipeline:run.paused',
  resumed: 'pipeline:run.resumed',
  /** A dead letter has been replayed or discarded. */
  settled: 'pipeline:run.settled',
} as const;

/** By the status of the steps that the event holds. */
export const STEP_EVENTS = {
  RUNNING: 'pipeline:step.started',
  RETRYING: 'pipeline:step.retried',
  SUCCEEDED: 'pipeline:step.completed',
  FAILED: 'pipeline:step.failed',
} as const;

export const REQUEST_EVENTS = {
  requested: 'hitl:requested',
  /** It has a new vote or comment, and is still open. */
  updated: 'hitl:updated',
  reminded: 'hitl:reminded',
  escalated: 'hitl:escalated',
  /** It has closed, with an answer or without. */
  responded: 'hitl:responded',
} as const;

/** What can be watched, and what a pipeline can have as its trigger. */
export const LIFECYCLE_EVENTS: readonly string[] = [
  RUN_EVENTS,
  RUN_ENDED_EVENTS,
  STEP_EVENTS,
  REQUEST_EVENTS,
].flatMap((types) => Object.values(types));

/** Triggers by event type, unless an organization has its own. */
export const DEFAULT_ALIASES = { OrderConfirmed: 'order.post' };

export const REGISTRY_CHANGED_EVENT = 'registry:changed';

/** Someone has controlled a run or a dead letter. It is for the audit log. */
export const RUNS_CONTROLLED_EVENT = 'executor:controlled';

/** These two are for the audit log too. */
export const REQUESTS_CONTROLLED_EVENT = 'hitl:controlled';
export const NOTIFIER_CHANGED_EVENT = 'notifier:changed';

/** A member has asked in a chat for a run. */
export const START_ASKED_EVENT = 'notifier:start.asked';

/** A member has said something to a chat's agent. */
export const CHAT_HEARD_EVENT = 'notifier:chat.heard';

/** A widget's submit is for a chat's agent too. */
export const SUBMITTED_EVENT = 'hitl:submitted';

/** The action of a deploy that has ended, paused or restarted runs. */
export const BUILD_SETTLED = 'build.settled';

/** The action of the change that removes a pipeline, and with it its history. */
export const PIPELINE_DELETED = 'pipeline.deleted';

export const PIPELINE_UPDATED = 'pipeline.updated';

/** The audit log's action for a pull request whose polls keep failing. */
export const POLL_FAILING = 'github.poll-failing';

export const SUBJECT_ERASED = 'subject.erased';
