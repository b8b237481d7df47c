import { RUN_ENDED_EVENTS, RUN_EVENTS } from '@penstock/api';
import { idleStatus, type RunSettings } from './metadata';
import type { Outcome, RequestedAction, RunSpec, RunState } from './run';
import { isQueued, type Stage } from './stages';

// Every way in which a durable run's state can change. docs/architecture.md has the diagram.

/**
 * The moves that change only a run's stage, and that users do not see. Most are made to many runs at
 * once, by one SQL statement that takes its stages from here.
 */
export const MOVES = {
  slotGranted: { from: 'blocked', to: 'ready' },
  slotGrantedWhilePaused: { from: 'blocked', to: 'paused' },
  claimed: { from: 'ready', to: 'dispatching' },
  workerReturned: { from: 'awaitingWorker', to: 'ready' },
  released: { from: 'onHold', to: 'ready' },
  suspended: { from: 'working', to: 'suspended' },
} as const satisfies Record<string, { from: Stage; to: Stage }>;

/** Something that happens to a run. */
export type RunEvent =
  | { type: keyof typeof MOVES }
  /** The runner that accepts it leases it to its own dispatcher, so that it need not be claimed. */
  | { type: 'leased' }
  /** A dispatcher has found no worker for it. */
  | { type: 'workerMissing' }
  /** A dispatcher has found that its pipeline is held. */
  | { type: 'held' }
  /** A runner executes it by itself. */
  | { type: 'startedEagerly'; settings: RunSettings }
  /** Its eager part is over, and a dispatcher is to give it to Restate. */
  | { type: 'handedOver' }
  /** Restate has it. A quick run can say so before its dispatcher does, and the first one counts. */
  | { type: 'started'; invocationId: string }
  | { type: 'progressed'; status: 'RUNNING' | 'WAITING' | 'RETRYING'; lastFailure: string | null }
  | { type: 'actionRequested'; action: RequestedAction; lastFailure?: string }
  /** A replica is sending the action to Restate. Any replica tries again at `retryAt`. */
  | { type: 'actionClaimed'; retryAt: Date }
  /** Restate has been told to stop it. The action stays, since it decides how the end is recorded. */
  | { type: 'stopDelivered' }
  | { type: 'paused'; lastFailure?: string }
  | { type: 'resumed' }
  | { type: 'ended'; outcome: Outcome }
  | { type: 'deadLetterSettled'; as: 'REPLAYED' | 'DISCARDED' };

export interface Transition {
  changes: Partial<RunState>;
  /** The type of the lifecycle event that tells users of it, if they are told. */
  emits?: string;
}

type Subject = RunState & { spec: Pick<RunSpec, 'unattended'> };

export const isStartable = (stage: Stage | null) => stage === 'ready' || stage === 'dispatching';

const NO_ACTION = { requestedAction: null, actionDueAt: null };

/** Says what an event does to a run, or gives `undefined` if it does nothing in that state. */
export function transition(run: Subject, event: RunEvent, now: Date): Transition | undefined {
  const { stage } = run;
  if (event.type === 'deadLetterSettled') {
    if (run.deadLetter !== 'OPEN') return undefined;
    return { changes: { deadLetter: event.as }, emits: RUN_EVENTS.settled };
  }
  if (stage === null) return undefined;

  switch (event.type) {
    case 'leased':
      if (run.status !== 'QUEUED' || !isStartable(stage)) return undefined;
      return { changes: { stage: 'dispatching', startedAt: now } };

    case 'workerMissing':
      if (stage !== 'dispatching') return undefined;
      return { changes: { stage: 'awaitingWorker', startedAt: null } };

    case 'held':
      if (stage !== 'dispatching') return undefined;
      return { changes: { stage: 'onHold', startedAt: null } };
    case 'startedEagerly': {
      if (run.status !== 'QUEUED' || !isStartable(stage)) return undefined;
      const metadata = { ...run.metadata, eager: event.settings };
      return {
        changes: { stage: 'eager', status: 'RUNNING', startedAt: now, metadata },
        emits: RUN_EVENTS.started,
      };
    }

    case 'handedOver':
      return stage === 'eager' ? handOver(run, now) : undefined;

    case 'started': {
      if (run.invocationId !== null) return undefined;
      const { invocationId } = event;
      if (run.metadata?.eager) return { changes: { invocationId, stage: 'working' } };
      return {
        changes: { invocationId, stage: 'working', status: 'RUNNING' },
        emits: RUN_EVENTS.started,
      };
    }

    case 'progressed': {
      const { status, lastFailure } = event;
      if (run.status === 'PAUSED') return undefined;
      if (status === run.status && lastFailure === run.lastFailure) return undefined;
      return { changes: { status, lastFailure }, emits: RUN_EVENTS.progress };
    }

    case 'actionRequested': {
      const { action, lastFailure = run.lastFailure } = event;
      return { changes: { requestedAction: action, actionDueAt: now, lastFailure } };
    }

    case 'actionClaimed':
      return { changes: { actionDueAt: event.retryAt } };

    case 'stopDelivered':
      return { changes: { actionDueAt: null } };

    case 'paused': {
      const { lastFailure = run.lastFailure } = event;
      const keepsStage = stage === 'blocked' || stage === 'eager';
      const next = keepsStage ? stage : isQueued(stage) ? 'paused' : 'suspended';
      // Users were told of this pause while the run was eager.
      const isKnown = stage === 'working' && run.status === 'PAUSED';
      return {
        changes: { ...NO_ACTION, status: 'PAUSED', stage: next, lastFailure },
        ...(!isKnown && { emits: RUN_EVENTS.paused }),
      };
    }

    case 'resumed':
      return { changes: { ...NO_ACTION, ...resumedState(run) }, emits: RUN_EVENTS.resumed };

    case 'ended':
      return {
        changes: endedState(run.spec.unattended, event.outcome, now),
        emits: RUN_ENDED_EVENTS[event.outcome.status],
      };

    default: {
      const { from, to } = MOVES[event.type];
      return stage === from ? { changes: { stage: to } } : undefined;
    }
  }
}

/** Restate knows nothing of a pause that took effect while the run was eager, so it is asked for again. */
function handOver(run: RunState, now: Date): Transition {
  const stage = 'dispatching';
  if (run.requestedAction === 'resume') {
    const changes = { ...NO_ACTION, ...resumedState(run), stage } as const;
    return { changes, emits: RUN_EVENTS.resumed };
  }
  if (run.status !== 'PAUSED' || run.requestedAction) return { changes: { stage } };
  return { changes: { stage, requestedAction: 'pause', actionDueAt: now } };
}

function resumedState({ stage, metadata }: RunState): Partial<RunState> {
  if (isQueued(stage)) return { status: 'QUEUED', stage: stage === 'blocked' ? stage : 'ready' };
  return {
    status: idleStatus(metadata),
    lastFailure: null,
    metadata: metadata && { ...metadata, pauseReason: undefined, pausedBy: undefined },
  };
}

function endedState(isUnattended: boolean, outcome: Outcome, now: Date): Partial<RunState> {
  const { status, errorClass } = outcome;
  const isDeadLetter = isUnattended && status === 'FAILED' && errorClass !== 'rejected';
  return {
    ...NO_ACTION,
    stage: null,
    status,
    outcome,
    finishedAt: now,
    deadLetter: isDeadLetter ? 'OPEN' : null,
    lastFailure: null,
  };
}

/** How a run comes into being. */
export type Acceptance =
  | { type: 'queued'; hasConcurrencyGroup: boolean }
  /** It goes ahead of its organization's queue and its pipeline's limit. */
  | { type: 'urgent' }
  /** One of Restate's own clients has started it. */
  | { type: 'adopted'; invocationId: string }
  | { type: 'refused'; outcome: Outcome; isDeadLetter: boolean };

export function initialState(acceptance: Acceptance, now: Date): RunState {
  const queued: RunState = {
    ...NO_ACTION,
    stage: 'ready',
    status: 'QUEUED',
    invocationId: null,
    lastFailure: null,
    deadLetter: null,
    startedAt: null,
    finishedAt: null,
    outcome: null,
    metadata: null,
  };
  switch (acceptance.type) {
    case 'queued':
      return acceptance.hasConcurrencyGroup ? { ...queued, stage: 'blocked' } : queued;
    case 'urgent':
      return { ...queued, stage: 'dispatching' };
    case 'adopted': {
      const { invocationId } = acceptance;
      return { ...queued, stage: 'suspended', status: 'RUNNING', invocationId, startedAt: now };
    }
    case 'refused':
      return { ...queued, ...endedState(acceptance.isDeadLetter, acceptance.outcome, now) };
  }
}
