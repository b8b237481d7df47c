import type { Check } from '../../triggers/webhooks/github/shapes';

const RETRYABLE = new Set(['success', 'neutral', 'skipped']);

/** How a commit's checks have ended, once it has some and none is pending. */
export function settlementOf(all: Check[]) {
  if (all.length === 0 || all.some(({ conclusion }) => conclusion === null)) return undefined;
  // A suite speaks only for runs that have not been heard of themselves.
  const spokenFor = new Set(all.map(({ facts }) => facts.suite));
  const checks = all
    .filter(({ key }) => !spokenFor.has(key))
    .map(({ facts: { name, url }, conclusion }) => ({ name, conclusion: conclusion ?? '', url }));
  const outcomes = checks.map(({ name, conclusion }) => `${name} ${conclusion}`).toSorted();
  const hasPassed = checks.every(({ conclusion }) => RETRYABLE.has(conclusion));
  return { conclusion: hasPassed ? 'success' : 'failure', checks, outcomes };
}
