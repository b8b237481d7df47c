import { outcomeWithout } from './run';
import { initialState, transition } from './state-machine';

const NOW = new Date('2027-03-01T12:00:00Z');
const LATER = new Date('2027-03-01T12:00:01Z');
const FAILED = outcomeWithout('FAILED', 'http', 'The partner answered 500');
const REJECTED = outcomeWithout('FAILED', 'rejected', 'Too small');
const PAUSE_REASON = { errorClass: 'journal_mismatch', reason: 'The code has changed' };

const queued = initialState({ type: 'queued', hasConcurrencyGroup: false }, NOW);
const started = { ...queued, status: 'RUNNING', invocationId: 'inv_1', stage: 'working' };
const eager = { ...queued, stage: 'eager', status: 'RUNNING', metadata: { eager: {} } };
const ended = { ...started, stage: null, status: 'FAILED', outcome: FAILED };

const STATES = {
  ready: queued,
  blocked: { ...queued, stage: 'blocked' },
  'blocked and paused': { ...queued, stage: 'blocked', status: 'PAUSED' },
  'paused in the queue': { ...queued, stage: 'paused', status: 'PAUSED' },
  awaitingWorker: { ...queued, stage: 'awaitingWorker' },
  dispatching: { ...queued, stage: 'dispatching', startedAt: NOW },
  eager,
  'eager and paused': { ...eager, status: 'PAUSED' },
  'eager and resuming': { ...eager, status: 'PAUSED', requestedAction: 'resume' },
  'handed over': { ...eager, stage: 'dispatching' },
  'paused before Restate had it': { ...started, status: 'PAUSED', requestedAction: 'pause' },
  working: started,
  cancelling: { ...started, requestedAction: 'cancel', actionDueAt: NOW },
  suspended: { ...started, stage: 'suspended' },
  'paused while asking': {
    ...started,
    stage: 'suspended',
    status: 'PAUSED',
    lastFailure: PAUSE_REASON.reason,
    metadata: { asking: ['1'], pauseReason: PAUSE_REASON },
  },
  ended,
  'dead letter': { ...ended, deadLetter: 'OPEN' },
};

const after = (state, event, unattended = true) =>
  transition({ ...STATES[state], spec: { unattended } }, event, NOW);

const STARTED = { type: 'started', invocationId: 'inv_2' };
const EAGERLY = { type: 'startedEagerly', settings: {} };
const RETRYING = { type: 'progressed', status: 'RETRYING', lastFailure: '503' };
const REPLAYED = { type: 'deadLetterSettled', as: 'REPLAYED' };

// prettier-ignore
test.each([
  ['blocked', { type: 'slotGranted' }, { stage: 'ready' }, undefined],
  ['blocked and paused', { type: 'slotGrantedWhilePaused' }, { stage: 'paused' }, undefined],
  ['ready', { type: 'claimed' }, { stage: 'dispatching' }, undefined],
  ['ready', { type: 'leased' }, { stage: 'dispatching', startedAt: NOW }, undefined],
  ['dispatching', { type: 'workerMissing' }, { stage: 'awaitingWorker', startedAt: null }, undefined],
  ['awaitingWorker', { type: 'workerReturned' }, { stage: 'ready' }, undefined],
  ['dispatching', STARTED, { stage: 'working', status: 'RUNNING', invocationId: 'inv_2' }, 'started'],
  ['ready', EAGERLY, { stage: 'eager', status: 'RUNNING', startedAt: NOW }, 'started'],
  ['dispatching', EAGERLY, { stage: 'eager', metadata: { eager: {} } }, 'started'],
  ['eager', { type: 'paused' }, { stage: 'eager', status: 'PAUSED' }, 'paused'],
  ['eager', { type: 'handedOver' }, { stage: 'dispatching' }, undefined],
  ['eager and paused', { type: 'handedOver' }, { stage: 'dispatching', requestedAction: 'pause' }, undefined],
  ['eager and resuming', { type: 'handedOver' }, { stage: 'dispatching', status: 'RUNNING', requestedAction: null }, 'resumed'],
  ['handed over', STARTED, { stage: 'working', invocationId: 'inv_2' }, undefined],
  ['paused before Restate had it', { type: 'paused' }, { stage: 'suspended', requestedAction: null }, undefined],
  ['working', { type: 'suspended' }, { stage: 'suspended' }, undefined],
  ['suspended', RETRYING, { status: 'RETRYING', lastFailure: '503' }, 'progress'],
  ['working', { type: 'actionRequested', action: 'kill' }, { requestedAction: 'kill', actionDueAt: NOW }, undefined],
  ['cancelling', { type: 'actionClaimed', retryAt: LATER }, { actionDueAt: LATER }, undefined],
  ['cancelling', { type: 'stopDelivered' }, { actionDueAt: null }, undefined],
  ['blocked', { type: 'paused' }, { stage: 'blocked', status: 'PAUSED' }, 'paused'],
  ['ready', { type: 'paused' }, { stage: 'paused', status: 'PAUSED' }, 'paused'],
  ['awaitingWorker', { type: 'paused' }, { stage: 'paused', status: 'PAUSED' }, 'paused'],
  ['working', { type: 'paused' }, { stage: 'suspended', status: 'PAUSED', requestedAction: null }, 'paused'],
  ['blocked and paused', { type: 'resumed' }, { stage: 'blocked', status: 'QUEUED' }, 'resumed'],
  ['paused in the queue', { type: 'resumed' }, { stage: 'ready', status: 'QUEUED' }, 'resumed'],
  ['paused while asking', { type: 'resumed' }, { status: 'WAITING', lastFailure: null, metadata: { pauseReason: undefined } }, 'resumed'],
  ['cancelling', { type: 'ended', outcome: FAILED }, { stage: null, finishedAt: NOW, requestedAction: null, deadLetter: 'OPEN' }, 'failed'],
  ['working', { type: 'ended', outcome: REJECTED }, { stage: null, deadLetter: null }, 'failed'],
  ['dead letter', REPLAYED, { deadLetter: 'REPLAYED' }, 'settled'],
])('a run that is %s takes %j', (state, event, changes, emits) => {
  const next = after(state, event);
  expect(next.changes).toMatchObject(changes);
  expect(next.emits?.split('.')[1]).toBe(emits);
});

test.each([
  ['ready', { type: 'slotGranted' }],
  ['blocked', { type: 'claimed' }],
  ['working', { type: 'workerMissing' }],
  ['working', STARTED],
  ['handed over', EAGERLY],
  ['working', { type: 'handedOver' }],
  ['suspended', { type: 'suspended' }],
  ['working', { type: 'progressed', status: 'RUNNING', lastFailure: null }],
  ['paused while asking', RETRYING],
  ['working', REPLAYED],
  ['ended', REPLAYED],
  ['ended', { type: 'ended', outcome: REJECTED }],
  ['ended', { type: 'resumed' }],
  ['ended', { type: 'actionRequested', action: 'kill' }],
])('a run that is %s is not changed by %j', (state, event) => {
  expect(after(state, event)).toBeUndefined();
});

test('a failure that someone waits for is no dead letter', () => {
  expect(after('working', { type: 'ended', outcome: FAILED }, false).changes.deadLetter).toBeNull();
});

test.each([
  [
    { type: 'queued', hasConcurrencyGroup: false },
    { stage: 'ready', status: 'QUEUED' },
  ],
  [
    { type: 'queued', hasConcurrencyGroup: true },
    { stage: 'blocked', status: 'QUEUED' },
  ],
  [{ type: 'urgent' }, { stage: 'dispatching', status: 'QUEUED' }],
  [
    { type: 'adopted', invocationId: 'inv_1' },
    { stage: 'suspended', status: 'RUNNING' },
  ],
  [
    { type: 'refused', outcome: FAILED, isDeadLetter: true },
    { stage: null, deadLetter: 'OPEN' },
  ],
])('a run that is accepted as %j', (acceptance, state) => {
  expect(initialState(acceptance, NOW)).toMatchObject(state);
});
