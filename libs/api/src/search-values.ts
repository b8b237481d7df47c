import { REDACTED } from '@penstock/json';
import type { RunDocument } from './run-document';

/** A value by which history can find a run. */
export interface NamedValue {
  name: string;
  value: string;
}

export const valueNames = {
  index: (name: string) => `index.${name}`,
  subjectKey: (name: string) => `key.${name}`,
  violation: 'violation',
};

/** A run's indexed values, its subject's keys, and each code among its violations. */
export function searchValuesOf({
  index = {},
  subject,
  violations = [],
}: Partial<RunDocument>): NamedValue[] {
  const values: NamedValue[] = [];
  const add = (name: string, value: string) => values.push({ name, value: value.toWellFormed() });
  for (const [name, value] of Object.entries(index)) {
    // oxlint-disable-next-line typescript/no-base-to-string -- only plain values are indexed
    if (value !== REDACTED) add(valueNames.index(name), String(value));
  }
  for (const [name, value] of Object.entries(subject?.keys ?? {})) {
    add(valueNames.subjectKey(name), value);
  }
  for (const code of new Set(violations.map((each) => each.code))) add(valueNames.violation, code);
  return values;
}
