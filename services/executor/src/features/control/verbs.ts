import { isStop, type Run } from '../../runs/store/run';

export const VERBS = {
  cancel: { action: 'run.cancelled', leadsTo: 'CANCELLED' },
  kill: { action: 'run.killed', leadsTo: 'KILLED' },
  pause: { action: 'run.paused', leadsTo: 'PAUSED' },
  resume: { action: 'run.resumed', leadsTo: 'RUNNING' },
} as const;

export type Verb = keyof typeof VERBS;

export type Controlled = Pick<Run, 'id' | 'requestedAction' | 'status'>;

/** A run that is being stopped can no longer be paused or resumed. */
export function isOverruled({ requestedAction }: Controlled, verb: Verb): boolean {
  return isStop(requestedAction) && (verb === 'pause' || verb === 'resume');
}

/** Whether asking this of a live run would change anything. */
export function isNeeded({ requestedAction, status }: Controlled, verb: Verb): boolean {
  if (verb === 'kill') return requestedAction !== 'kill';
  if (isStop(requestedAction)) return false;
  if (verb === 'cancel') return true;
  const willBePaused = requestedAction === null ? status === 'PAUSED' : requestedAction === 'pause';
  return willBePaused !== (verb === 'pause');
}
