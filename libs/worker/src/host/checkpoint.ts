import { FAILURE_KEY } from '@penstock/restate';
import { TerminalError } from '@restatedev/restate-sdk';

/** A replay has its checkpoint as one journal entry. */
const LARGEST_BYTES = 8 * 1024 * 1024;

/** A `call` has steps of its own, and an `awakeable` has an id that only its own run can be answered by. */
export type ActionKind = 'step' | 'call' | 'wait' | 'awakeable' | 'timer';

const isEffect = (kind: string | undefined) => kind === 'step' || kind === 'call';

/** What a failed run leaves for its replay. Stored rows and Restate's journals hold this shape. */
export interface SavedCheckpoint {
  /** The id of the first run, from which `ctx.rand` is seeded. */
  seed: string;
  /** In base64, by the keys of their actions. An effect that was begun and did not finish has null. */
  results: Record<string, string | null>;
  hazard?: string | undefined;
}

/** One thing that a run does, such as a step, a call or a sleep. */
export interface Action {
  kind: ActionKind;
  name: string;
  /** Its result in the run that this one replays, if it finished there. */
  earlier: Uint8Array | undefined;
  /** How many effects had finished when it began. */
  effectsBefore: number;
  /** Notes a result that the run's code has not been given yet. */
  keep(result: Uint8Array): void;
  finish(result?: Uint8Array): void;
  fail(): void;
}

/**
 * Notes what a run finishes, so that a replay of its failure can reuse that, and finds what would make
 * such a replay unsafe. An action is known by its name, and by how many of that name came before it.
 */
export class Checkpoint {
  readonly seed: string;
  private readonly results = new Map<string, Uint8Array | null>();
  private readonly counts = new Map<string, number>();
  private readonly open = new Set<Action>();
  private readonly failed: Action[] = [];
  /** The effects of the earlier run that a plain replay has yet to pass. */
  private readonly unreached = new Set<string>();
  private readonly racingNames = new Set<string>();
  /** Whether the actions that begin now could have begun in another order. Unset until it is needed. */
  private isRacing: boolean | undefined = false;
  private finishedEffects = 0;
  private hazard: string | undefined;
  private obstacle: string | undefined;

  constructor(
    private readonly runId: string,
    earlier?: SavedCheckpoint,
    isForced = false,
  ) {
    this.seed = earlier?.seed ?? runId;
    this.hazard = earlier?.hazard;
    for (const [key, result] of Object.entries(earlier?.results ?? {})) {
      this.results.set(key, result === null ? null : Buffer.from(result, 'base64'));
      if (result !== null && !isForced && isEffect(key.split(' ')[0])) this.unreached.add(key);
    }
  }

  begin(kind: ActionKind, name: string): Action {
    const named = `${kind} ${name.replaceAll(this.runId, '<run>')}`;
    const count = this.counts.get(named) ?? 0;
    const key = `${named} ${count}`;
    if (isEffect(kind)) this.beginEffect(key, name);
    this.counts.set(named, count + 1);
    if (kind !== 'timer') this.checkOrder(named, name, count);
    const action: Action = {
      kind,
      name,
      earlier: this.results.get(key) ?? undefined,
      effectsBefore: this.finishedEffects,
      keep: (result) => void this.results.set(key, result),
      finish: (result = new Uint8Array()) => {
        action.keep(result);
        if (this.end(action) && isEffect(kind)) this.finishedEffects++;
      },
      fail: () => {
        if (this.end(action)) this.failed.push(action);
      },
    };
    this.open.add(action);
    return action;
  }

  /** A workflow's promise has one value, however often it is read. */
  keepPromise(name: string, value: Uint8Array): void {
    this.results.set(`promise ${name}`, value);
  }

  promises(): [name: string, value: Uint8Array][] {
    return [...this.results].flatMap(([key, value]) =>
      value && key.startsWith('promise ') ? [[key.slice('promise '.length), value]] : [],
    );
  }

  /** A plain replay is refused for this reason, and a person has to choose. */
  noteHazard(hazard: string): void {
    this.hazard ??= hazard;
  }

  /** No replay can go on from this run's failure. */
  noteObstacle(obstacle: string): void {
    this.obstacle ??= obstacle;
  }

  /** Fails a plain replay that goes another way than the earlier run, which may have undone its work. */
  requireAllReached(): void {
    const [key] = this.unreached;
    if (key === undefined) return;
    const name = key.split(' ').slice(1, -1).join(' ');
    const reason = `The replay did not reach "${name}", which had finished before the failure and may have undone an earlier step.`;
    this.noteHazard(reason);
    throw new TerminalError(reason, { metadata: { [FAILURE_KEY]: 'replay_diverged' } });
  }

  /** `content` is unset if no replay can use it. */
  save(): { content?: string; hazard: string | undefined } {
    for (const action of [...this.failed, ...this.open]) this.noteUnfinished(action);
    const bytes = [...this.results.values()].reduce((sum, each) => sum + (each?.length ?? 0), 0);
    if (bytes > LARGEST_BYTES) this.noteObstacle('The results of its steps are larger than 8 MiB.');
    if (this.obstacle) return { hazard: this.obstacle };
    const results = [...this.results].map(([key, result]) => [
      key,
      result && Buffer.from(result).toString('base64'),
    ]);
    const { seed, hazard } = this;
    const saved: SavedCheckpoint = { seed, results: Object.fromEntries(results), hazard };
    return { content: JSON.stringify(saved), hazard };
  }

  private beginEffect(key: string, name: string): void {
    if (!this.results.has(key)) {
      this.requireAllReached();
      this.results.set(key, null);
    }
    this.unreached.delete(key);
    const [failed] = this.failed;
    if (!failed) return;
    this.noteHazard(
      `It handled the failure of "${failed.name}" and then ran "${name}", which may have undone an earlier step.`,
    );
  }

  /** What follows a race, while its losers go on, may follow in another order in a replay. */
  private checkOrder(named: string, name: string, count: number): void {
    this.isRacing ??= [...this.open].some(({ kind }) => kind !== 'timer');
    if (this.isRacing) this.racingNames.add(named);
    if (count === 0 || !this.racingNames.has(named)) return;
    this.noteObstacle(
      `Several of its steps are named "${name}" and ran side by side, so a replay could confuse their results.`,
    );
  }

  private end(action: Action): boolean {
    this.isRacing = undefined;
    return this.open.delete(action);
  }

  private noteUnfinished({ kind, name, effectsBefore }: Action): void {
    if (kind === 'call') {
      this.noteHazard(
        `Its call "${name}" stopped part way, and any replay repeats that call's finished steps.`,
      );
    } else if (kind === 'awakeable' && effectsBefore < this.finishedEffects) {
      this.noteObstacle(
        'It may have given out the id of an awakeable, on which a replay cannot be answered.',
      );
    }
  }
}
