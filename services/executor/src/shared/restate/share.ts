import { readConfig, setting, type Environment } from '@penstock/service-kit';

/** How many of an organization's runs may be at work before the dispatcher starts no more. */
export function readShare(env: Environment): number {
  const settings = { PENSTOCK_MAX_ACTIVE_RUNS: setting.integer(1, 100_000) };
  return readConfig(env, settings).PENSTOCK_MAX_ACTIVE_RUNS;
}

/**
 * How many Restate lets an organization have awake. That also counts those that wake from a wait,
 * and those that have begun one and are not suspended yet.
 */
export function readMostAwake(env: Environment): number {
  return 2 * readShare(env);
}
