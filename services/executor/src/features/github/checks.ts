import type { Check } from '../../triggers/webhooks/github/shapes';

const PASSING = new Set(['success', 'neutral', 'skipped']);
const ABANDONED = new Set(['cancelled', 'stale']);

/** How a commit's checks have ended, once it has some and none is pending. */
export function settlementOf(all: Check[]) {
  if (all.length === 0 || all.some(({ conclusion }) => conclusion === null)) return undefined;
  // A suite counts as a check only if none of its own runs is known.
  const spokenFor = new Set(all.map(({ facts }) => facts.suite));
  const checks = latestOf(all)
    .filter(({ key }) => !spokenFor.has(key))
    .map(({ facts: { name, url }, conclusion }) => ({ name, conclusion: conclusion ?? '', url }));
  const outcomes = checks.map(({ name, conclusion }) => `${name} ${conclusion}`).toSorted();
  const hasPassed = checks.every(({ conclusion }) => PASSING.has(conclusion));
  return { conclusion: hasPassed ? 'success' : 'failure', checks, outcomes };
}

/**
 * A workflow that is triggered again on one commit gets a new suite, whose checks take the place of the
 * old one's. Two workflows may also each have a job of one name, and then both count. Those are told
 * apart by their having been under way at the same time.
 */
function latestOf(all: Check[]): Check[] {
  const namesakes = new Map<string, Check[]>();
  const suiteStarts = new Map<string | undefined, number>();
  for (const check of all) {
    const { suite, name, startedAt = -Infinity } = check.facts;
    if (!suite) continue;
    namesakes.set(name, [...(namesakes.get(name) ?? []), check]);
    suiteStarts.set(suite, Math.min(startedAt, suiteStarts.get(suite) ?? Infinity));
  }
  const isAbandoned = ({ conclusion }: Check) => ABANDONED.has(conclusion ?? '');
  const replaces = (later: Check, earlier: Check) =>
    later.attempt > earlier.attempt &&
    (isAbandoned(earlier) ||
      (suiteStarts.get(later.facts.suite) ?? -Infinity) > (earlier.facts.endedAt ?? Infinity));
  const replaced = new Set(
    [...namesakes.values()].flatMap((same) =>
      same.filter((earlier) => same.some((later) => replaces(later, earlier))),
    ),
  );
  // A job that was cancelled before its matrix was filled in has no namesake in the new suite.
  const formerSuites = new Set([...replaced].map(({ facts }) => facts.suite));
  return all.filter(
    (check) => !replaced.has(check) && !(isAbandoned(check) && formerSuites.has(check.facts.suite)),
  );
}
