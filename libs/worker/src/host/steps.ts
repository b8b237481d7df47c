import type { CodeStepType } from '@penstock/api';
import { StepStatus } from '@penstock/api/gen/penstock/common/v1/run_pb';
import { onFailure } from '@penstock/restate/sdk-internals';
import { messageOf, withCauses } from '@penstock/sdk/errors';
import { formatBytes } from '@penstock/validation/limits';
import {
  TerminalError,
  type Context,
  type RestatePromise,
  type RunOptions,
  type Serde,
} from '@restatedev/restate-sdk';
import type { Action } from './checkpoint';
import { watch } from './checkpointed-context';
import type { RunRedaction } from './redaction';
import type { Reporter } from './reporter';
import { readEntry, writeEntry, type StepEntry } from './step-entry';

const LONGEST_ERROR = 2000;

export interface StepLimits {
  maxPayloadBytes: number;
  maxSteps: number;
  maxRecordBytes: number;
}

/** A step as history shows it. */
export interface Row {
  index: number;
  name: string;
  type: CodeStepType;
  /** Set while it is under way in this attempt, and history has not been told so. */
  unannouncedAt?: number | undefined;
  /** When its first entry began, if it has two. */
  openedAt?: number;
  hasBegun?: boolean;
  /** It has the result that it had in the run that this one replays. */
  reused?: boolean;
  outputOfFailure?: object | undefined;
}

export interface Entry<T> {
  /** What the journal calls it. */
  name: string;
  /** Unset for bookkeeping, which history does not show. */
  row: Row | undefined;
  /** Its success does not end its row. */
  opens?: boolean;
  /** Keeps its result for a replay, and may have one from the run that this one replays. */
  action?: Action | undefined;
  serde: Serde<T>;
  options?: RunOptions<T> | undefined;
  work(): T | Promise<T>;
}

type Facts = Partial<StepEntry> & { error?: string };

/** Runs one attempt's steps through Restate, and tells of each as the journal confirms it. */
export class Steps {
  /** How many bodies are running now. */
  executing = 0;
  private count = 0;
  private recordBytes = 0;
  private readonly open = new Set<Row>();

  constructor(
    private readonly run: Context['run'],
    private readonly limits: StepLimits,
    /** Unset in a check, which tells nobody. */
    private readonly reporter: Reporter | undefined,
    private readonly redaction: RunRedaction,
  ) {}

  /** Rows are numbered as their entries are written, so a replay gives each the same number. */
  newRow(name: string, type: Row['type'], outputOfFailure?: object): Row {
    const row = { index: this.count++, name: name.toWellFormed(), type, outputOfFailure };
    // Of those that are past the limit, history gets the first.
    if (row.index <= this.limits.maxSteps) this.open.add(row);
    return row;
  }

  enter<T>(entry: Entry<T>): RestatePromise<T> {
    const { name, row, action, serde, options } = entry;
    if (row && action?.earlier) row.reused = true;
    // The body writes the entry itself, where a result that cannot be kept fails the step for good.
    let written: Uint8Array = new Uint8Array();
    const body = async () => {
      const result = await this.attempt(entry);
      written = this.redaction.encodeResult(writeEntry(result));
      // The run may fail before anything reads the entry.
      action?.keep(result.output);
      return result.value;
    };
    const ofEntry: Serde<T> = {
      serialize: () => written,
      deserialize: (bytes) => {
        const result = readEntry(bytes);
        action?.finish(result.output);
        if (row) this.confirm(row, result, entry.opens);
        return serde.deserialize(result.output);
      },
    };
    const promise = this.run(this.redaction.stepName(name), body, { ...options, serde: ofEntry });
    if (row) onFailure(promise, ({ message }) => this.end(row, { error: message }));
    return action ? watch(action, promise) : promise;
  }

  /** Ends a step that was opened earlier, with what `read` gives or throws. */
  conclude<T>(row: Row, endedAtMs: number, serde: Serde<T>, read: () => T): T {
    const { openedAt: startedAtMs = endedAtMs } = row;
    const times = { startedAtMs, durationMs: Math.max(0, endedAtMs - startedAtMs) };
    try {
      const value = read();
      this.end(row, { ...times, output: serde.serialize(value) });
      return value;
    } catch (error) {
      this.end(row, { ...times, error: messageOf(error) });
      throw error;
    }
  }

  /** Tells of the steps that are taking their time. */
  announce(): void {
    for (const row of this.open) {
      if (row.unannouncedAt === undefined) continue;
      this.report(row, StepStatus.RUNNING, { startedAtMs: row.unannouncedAt });
      row.unannouncedAt = undefined;
    }
  }

  /** The handler is returning, so the steps that are open will never be heard of. */
  abandon(cause: string | undefined): void {
    for (const row of this.open) {
      const error = cause ?? `The run ended ${row.hasBegun ? 'first' : 'without awaiting it'}`;
      this.end(row, { error });
    }
  }

  private async attempt<T>(entry: Entry<T>): Promise<StepEntry & { value: T }> {
    const { row, serde } = entry;
    const startedAtMs = Date.now();
    const since = performance.now();
    const durationMs = () => Math.round(1000 * (performance.now() - since)) / 1000;
    if (row) {
      Object.assign(row, { hasBegun: true, unannouncedAt: row.openedAt ? undefined : startedAtMs });
    }
    this.executing++;
    try {
      this.requireRoom(row);
      const earlier = entry.action?.earlier;
      const value = earlier ? serde.deserialize(earlier) : await entry.work();
      const output = earlier ?? this.written(serde, value, row);
      return { startedAtMs, durationMs: durationMs(), output, value };
    } catch (error) {
      if (row) {
        row.unannouncedAt = undefined;
        const status = error instanceof TerminalError ? StepStatus.RUNNING : StepStatus.RETRYING;
        this.report(row, status, {
          startedAtMs,
          durationMs: durationMs(),
          error: messageOf(error),
        });
        // Restate ends this attempt on hearing of the failure, and the journal does not keep it.
        await this.reporter?.flush();
      }
      throw this.redaction.error(withCauses(error));
    } finally {
      this.executing--;
    }
  }

  private requireRoom(row: Row | undefined): void {
    const { maxSteps, maxRecordBytes } = this.limits;
    if (row && row.index >= maxSteps) {
      throw new TerminalError(`The run has reached the limit of ${maxSteps} steps`);
    }
    if (row && this.recordBytes > maxRecordBytes) {
      const limit = formatBytes(maxRecordBytes);
      throw new TerminalError(
        `The results of the run's steps are larger than the limit of ${limit}`,
      );
    }
  }

  private written<T>(serde: Serde<T>, value: T, row: Row | undefined): Uint8Array {
    // A helper's result wraps a payload, which may be as large as the limit itself.
    const most = this.limits.maxPayloadBytes * (row?.type === 'helper' ? 4 : 1);
    return serialized(serde, value, "The step's result", most);
  }

  private confirm(row: Row, { output, startedAtMs, durationMs }: StepEntry, opens = false): void {
    if (opens) {
      Object.assign(row, { openedAt: startedAtMs, unannouncedAt: startedAtMs, hasBegun: true });
      return;
    }
    this.recordBytes += output.length;
    const { openedAt = startedAtMs } = row;
    this.end(row, {
      output,
      startedAtMs: openedAt,
      durationMs: startedAtMs - openedAt + durationMs,
    });
  }

  private end(row: Row, facts: Facts): void {
    const status = facts.error === undefined ? StepStatus.SUCCEEDED : StepStatus.FAILED;
    this.report(row, status, facts);
    this.open.delete(row);
  }

  private report(row: Row, status: StepStatus, facts: Facts): void {
    const { index, name, type, reused, outputOfFailure } = row;
    const error =
      facts.error && this.redaction.text(facts.error).slice(0, LONGEST_ERROR).toWellFormed();
    const isShown = outputOfFailure && error !== undefined;
    const output = isShown ? Buffer.from(JSON.stringify(outputOfFailure)) : facts.output;
    if (this.open.has(row)) {
      this.reporter?.addStep({ index, name, type, status, reused, ...facts, output, error });
    }
  }
}

/** Restate would retry a value that is too large or cannot be written, and repeat its effect. */
export function serialized<T>(
  serde: Serde<T>,
  value: T,
  what: string,
  mostBytes: number,
): Uint8Array {
  let bytes;
  try {
    bytes = serde.serialize(value);
  } catch (error) {
    throw new TerminalError(`${what} cannot be kept. ${messageOf(error)}`);
  }
  if (bytes.length <= mostBytes) return bytes;
  throw new TerminalError(`${what} is larger than the limit of ${formatBytes(mostBytes)}`);
}
