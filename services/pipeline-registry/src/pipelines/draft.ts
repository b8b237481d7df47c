import { concurrencyInput, fields, invalid, type ConcurrencyDocument } from '@penstock/api';
import { findViolations, type Limits } from '@penstock/graph';
import type { Json } from '@penstock/json';
import { readDefinition } from '@penstock/service-kit';
import { z } from 'zod';

/** What a caller wants a pipeline to be. What is left out stays as it is. */
export interface Draft {
  key?: string;
  name?: string;
  trigger?: string;
  enabled?: boolean;
  concurrency?: ConcurrencyDocument | null;
  definitionJson?: string;
}

export interface CheckedDraft extends Omit<Draft, 'definitionJson'> {
  graph?: { definition: Json; warnings: string[] };
}

const fieldRules = z.object({
  key: fields.key.optional(),
  name: fields.line(200).optional(),
  trigger: fields.trigger.optional(),
  concurrency: concurrencyInput.nullish(),
});

/** Refuses a draft with the faults of its fields and of its definition together. */
export function checkDraft({ definitionJson, ...rest }: Draft, limits: Limits): CheckedDraft {
  const violations = findViolations(fieldRules, rest);
  if (definitionJson !== undefined) {
    return { ...rest, graph: readDefinition(definitionJson, limits, violations) };
  }
  if (violations.length > 0) throw invalid(violations);
  return rest;
}
