/**
 * Where a live run is on its way through the executor. `state-machine.ts` says how it moves.
 *
 * - A `blocked` run waits for a slot in its concurrency group.
 * - A `ready` run waits for its organization's turn, and a `paused` one for a person.
 * - An `awaitingWorker` run is code that no worker serves at the moment.
 * - An `onHold` run waits for its pipeline to be released.
 * - An `eager` run is leased to a runner that executes it, without Restate.
 * - A `dispatching` run is leased to a dispatcher. From here on, Restate may have it.
 * - A `working` run is being executed through Restate.
 * - A `suspended` run has slept or waited, and no longer counts against its organization's share.
 */
export type Stage = keyof typeof STORED_NAMES;

/** What the column `runs.stage` holds for each. */
const STORED_NAMES = {
  blocked: 'held',
  ready: 'ready',
  paused: 'paused',
  awaitingWorker: 'unserved',
  onHold: 'on_hold',
  eager: 'eager',
  dispatching: 'handing',
  working: 'working',
  suspended: 'resting',
};

/** Restate cannot have a run in one of these stages. */
export const QUEUED_STAGES: readonly Stage[] = [
  'blocked',
  'ready',
  'paused',
  'awaitingWorker',
  'onHold',
];

/** A run in one of these stages counts against its organization's share. */
export const ACTIVE_STAGES: readonly Stage[] = ['eager', 'dispatching', 'working'];

export const STARTED_STAGES: readonly Stage[] = [...ACTIVE_STAGES, 'suspended'];

const STAGES_BY_STORED_NAME = new Map(
  [...QUEUED_STAGES, ...STARTED_STAGES].map((stage) => [STORED_NAMES[stage], stage]),
);

export function isQueued(stage: Stage | null): boolean {
  return stage !== null && QUEUED_STAGES.includes(stage);
}

export function toStoredStage(stage: Stage): string {
  return STORED_NAMES[stage];
}

export function fromStoredStage(name: string): Stage {
  const stage = STAGES_BY_STORED_NAME.get(name);
  if (!stage) throw new TypeError(`A run is stored in the unknown stage "${name}"`);
  return stage;
}

/** Gives stages as SQL literals, such as `'held', 'ready'`. */
export function stageSql(...stages: Stage[]): string {
  return stages.map((stage) => `'${STORED_NAMES[stage]}'`).join(', ');
}
