import type { AttemptDocument, CodeMembers, ProgressDocument, SpendDocument } from '@penstock/api';
import type { Limits } from '@penstock/validation';

/** A set of step indexes, as pairs: a first index, and the index after the last. */
export type Ranges = number[];

export interface Cause {
  errorClass: string;
  reason: string;
}

export interface StopReason extends Cause {
  /** The run is to end as failed, and not as killed or cancelled. */
  isFailure?: boolean;
}

/** What a graph's run reads as it starts, and keeps to its end. */
export interface RunSettings {
  variables: Record<string, string>;
  limits: Limits;
}

/** What a run gathers as it goes. */
export interface RunMetadata {
  /** Set if it began eagerly. Restate goes on with the same settings. */
  eager?: RunSettings;
  progress?: ProgressDocument;
  summary?: string;
  spend?: SpendDocument[];
  /** The steps that have been counted in `spend`. */
  booked?: Ranges;
  /** The steps whose ends have been reported. */
  ended?: Ranges;
  /** The failed attempts of the other steps, by index. */
  attempts?: Record<string, AttemptDocument[]>;
  /** The steps that wait for people. It is set once the run has opened any request. */
  asking?: string[] | undefined;
  /** A helper of its own has started or joined a run. */
  hasDelegated?: true;
  /** A helper waits for it, or did. */
  isAwaited?: true;
  /** The latest pull request that an agent below it has opened or added to. */
  prUrl?: string;
  /** What a cycle is about, as that stood when it began. */
  cycleOf?: { pipelineId: string; version: number; role?: string | undefined };
  /** Who has last asked to pause it. */
  pausedBy?: string | undefined;
  /** Why Penstock has paused it. */
  pauseReason?: Cause | undefined;
  /** Why Penstock is stopping it. */
  stopReason?: StopReason;
}

/** Stored rows have `pauseReason` as `hold`, and `stopReason` as `fate`. */
export function printMetadata(metadata: RunMetadata | null): string {
  if (!metadata) return 'null';
  const { pauseReason: hold, stopReason: fate, ...rest } = metadata;
  return JSON.stringify({ ...rest, hold, fate });
}

export function parseMetadata(text: string): RunMetadata | null {
  const stored = JSON.parse(text);
  if (!stored) return null;
  const { hold: pauseReason, fate: stopReason, ...rest } = stored;
  return { ...rest, pauseReason, stopReason };
}

/** The error classes of a pause that Penstock has made. */
export const PAUSE_CLASSES = {
  mismatch: 'journal_mismatch',
  exhausted: 'retries_exhausted',
  unavailable: 'worker_unavailable',
};

/** The status of a run that is neither retrying nor paused, and has nothing to do. */
export function idleStatus(metadata: RunMetadata | null): 'WAITING' | 'RUNNING' {
  return metadata?.asking?.length ? 'WAITING' : 'RUNNING';
}

export function isIn(ranges: Ranges, index: number): boolean {
  return ranges.filter((bound) => bound <= index).length % 2 === 1;
}

export function including(ranges: Ranges, index: number): Ranges {
  if (isIn(ranges, index)) return ranges;
  // A bound that two ranges share joins them.
  const bounds = [...ranges, index, index + 1].toSorted((left, right) => left - right);
  return bounds.filter((bound, at) => bound !== bounds[at - 1] && bound !== bounds[at + 1]);
}

/** Without the noise that adding binary fractions leaves. */
export function sumOf(...amounts: number[]): number {
  return Number(amounts.reduce((sum, amount) => sum + amount, 0).toPrecision(15));
}

export function costOf(spend: SpendDocument[] | undefined): CodeMembers['cost'] {
  return spend ? { totalUsd: sumOf(...spend.map(({ costUsd }) => costUsd)), spend } : null;
}
