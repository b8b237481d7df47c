import { Code } from '@connectrpc/connect';
import { ApiError, fields, invalid } from '@penstock/api';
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
  definitionJson?: string;
}

export interface CheckedDraft extends Omit<Draft, 'definitionJson'> {
  graph?: { definition: Json; warnings: string[] };
}

const fieldRules = z.object({
  key: fields.key.optional(),
  name: fields.line(200).optional(),
  trigger: fields.trigger.optional(),
});

/** Refuses a draft with the faults of its fields and of its definition together. */
export function checkDraft({ definitionJson, ...rest }: Draft, limits: Limits): CheckedDraft {
  const violations = findViolations(fieldRules, rest);
  try {
    const graph = definitionJson === undefined ? undefined : readDefinition(definitionJson, limits);
    if (violations.length === 0) return { ...rest, graph };
  } catch (error) {
    if (!(error instanceof ApiError) || error.code !== Code.InvalidArgument) throw error;
    throw invalid([...violations, ...error.violations]);
  }
  throw invalid(violations);
}
