import { useState } from 'react';

/**
 * An object lists names that are made only of digits first, so a row would move while its name is
 * being typed. This gives the entries in the order last remembered, with a renamed one in its old place.
 */
export function useMemberOrder<Value>(object: Record<string, Value>) {
  const [remembered, remember] = useState<string[]>([]);
  const entries = Object.entries(object);
  if (entries.length !== remembered.length) return [entries, remember] as const;

  const byName = new Map(entries.map((entry) => [entry[0], entry]));
  const known = new Set(remembered);
  const renamed = entries.filter(([name]) => !known.has(name));
  const ordered = remembered
    .map((name) => byName.get(name) ?? renamed.shift())
    .filter((entry) => entry !== undefined);
  return [ordered, remember] as const;
}
