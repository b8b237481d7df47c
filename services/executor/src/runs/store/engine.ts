import type { Json } from '@penstock/json';
import type { Redactor } from '@penstock/service-kit';
import type { CompiledPipeline } from '../../shared/catalog/compile';
import type { RunSettings } from './metadata';
import type { Outcome, Run } from './run';
import type { RealInput } from './sealed';

/** A run that a dispatcher has leased. */
export interface ClaimedRun {
  run: Run;
  /** As the text that it was stored as, which `openInput` reads. */
  input: string;
  /** No dispatcher has had it since it was last queued, so Restate cannot have it. */
  isFirstClaim: boolean;
}

export type StartResult =
  | { type: 'started'; invocationId: string }
  | { type: 'eager'; start: EagerStart }
  | { type: 'workerMissing' }
  | { type: 'held' }
  /** It can never start. */
  | { type: 'ended'; outcome: Outcome };

/** What executes one kind of run. Everything else about a run is the same for graphs and for code. */
export interface Engine {
  /** Gives a promise for each run. Starting a run again, as after a crash, does not run it twice. */
  start(runs: ClaimedRun[]): Promise<StartResult>[];
  /** Reads what Restate has recorded as a run's output. Gives `undefined` if that has gone since. */
  readOutcome(output: string, redactor: Redactor | undefined): Promise<Outcome | undefined>;
}

/** An offer to execute a run in this process. */
export interface EagerStart {
  settings: RunSettings;
  /** Call it once the run is stored as eager. */
  execute: (run: Run) => void;
}

export type ParsedInput = Omit<RealInput, 'inputJson'> & { input: Json };

export interface EagerEngine {
  /** Gives `undefined` for a run that is to go to Restate. */
  offer(run: Run, pipeline: CompiledPipeline, start: ParsedInput): Promise<EagerStart | undefined>;
}

export type EngineName = 'graph' | 'code';

export type Engines = Record<EngineName, Engine>;

export function engineOf({ spec }: Pick<Run, 'spec'>): EngineName {
  return spec.code ? 'code' : 'graph';
}
