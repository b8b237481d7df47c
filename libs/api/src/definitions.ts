import { checkDefinition, longForm, savedTestsSchema } from '@penstock/graph';
import type { Json } from '@penstock/json';
import { findViolations, type Limits, type Violation } from '@penstock/validation';
import { z } from 'zod';
import { invalid } from './errors';

interface DefinitionOptions {
  /** The definition is a gate's. */
  gate?: boolean | undefined;
  otherFaults?: Violation[];
}

/** Gives a graph's definition as it is stored, or refuses it with its faults and the request's others. */
export function checkedDefinition(
  definition: Json,
  limits: Limits,
  { gate, otherFaults = [] }: DefinitionOptions = {},
) {
  const { violations, warnings } = checkDefinition(definition, { limits, gate });
  const faults = violations.map(({ path, message }) => ({ path: path || 'definition', message }));
  if (otherFaults.length + faults.length > 0) throw invalid([...otherFaults, ...faults]);
  return { definition: longForm(definition), warnings };
}

export function checkTests(tests: Json): void {
  const violations = testViolations(tests);
  if (violations.length > 0) throw invalid(violations);
}

export function testViolations(tests: Json): Violation[] {
  return findViolations(z.object({ tests: savedTestsSchema }), { tests });
}
