import type { Json, JsonObject } from '@penstock/json';
import type { Limits } from '@penstock/validation';
import type { Drafts } from './drafts';
import type { Edition } from './edition';
import type { WorkMeter } from './work';

/** For whoever must follow certain values through a run. They cannot change it. */
export interface Observers {
  /** Sees each value that is written to the data. */
  onWrite?: ((value: Json, segments: readonly string[]) => void) | undefined;
  /** Sees each value that is compared or computed with, and none that is only copied or quoted. */
  onUse?: ((value: Json | undefined) => void) | undefined;
}

/** What all the steps of a run share. */
export interface RunContext extends Observers {
  id: string;
  /** `$now`: when the run started, so that every step sees the same instant. */
  now: string;
  event: JsonObject | undefined;
  variables: Readonly<Record<string, string>>;
  limits: Limits;
  edition: Edition;
  work: WorkMeter;
  /** How often the run has taken from each quota. */
  quotaTakes?: Map<string, number>;
}

/**
 * What paths can read. A value that has been read never changes: a write gives a new scope that
 * shares the untouched parts. So copies are free, and records keep the values of their moment.
 */
export interface Scope {
  readonly run: RunContext;
  readonly data: JsonObject;
  readonly drafts: Drafts;
  /**
   * An estimate of the size of `data`, which errs upward. It is measured when it passes the limit.
   */
  readonly dataBytes: number;
  /** `$error`: the last failure that was handled. */
  readonly error: { message: string; class: string } | undefined;
  /** The elements that the enclosing `map` sources or rule are at. They hide members of `data`. */
  readonly binding: Binding | undefined;
  /** Inside a `some` or `every`, paths start here and not at `data`. */
  readonly element: Json | undefined;
}

export interface Binding {
  name: string;
  value: Json;
  outer: Binding | undefined;
}
