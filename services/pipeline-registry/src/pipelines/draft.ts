import {
  checkedDefinition,
  concurrencyInput,
  fields,
  indexInput,
  invalid,
  isGate,
  testViolations,
  type ConcurrencyDocument,
  type IndexDocument,
} from '@penstock/api';
import { gateViolations } from '@penstock/graph';
import { parseJson, printJson, type Json } from '@penstock/json';
import { parsePayload } from '@penstock/service-kit';
import { findViolations, type Limits } from '@penstock/validation';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { getVersion, NO_TESTS, type PipelineRow } from '../catalog/pipelines';

/** What a caller wants a pipeline to be. What is left out stays as it is. */
export interface Draft {
  key?: string;
  name?: string;
  trigger?: string;
  enabled?: boolean;
  /** Null lets it follow the trigger. */
  gate?: boolean | null;
  held?: boolean;
  concurrency?: ConcurrencyDocument | null;
  index?: IndexDocument;
  definitionJson?: string;
  /** Empty for none. */
  testsJson?: string;
}

export interface CheckedDraft extends Omit<Draft, 'definitionJson' | 'testsJson'> {
  /** As they are stored. */
  tests?: string;
  graph?: { definition: Json; warnings: string[] };
}

const fieldRules = z.object({
  key: fields.key.optional(),
  name: fields.line(200).optional(),
  trigger: fields.trigger.optional(),
  concurrency: concurrencyInput.nullish(),
  index: indexInput.optional(),
});

/** Refuses a draft with the faults of its fields and of its definition together. */
export function checkDraft(
  { definitionJson, testsJson, ...settings }: Draft,
  limits: Limits,
  gate: boolean,
): CheckedDraft {
  const tests =
    testsJson === undefined
      ? undefined
      : parsePayload(testsJson || NO_TESTS, { field: 'tests', limits });
  const rest = { ...settings, tests: tests === undefined ? undefined : printJson(tests) };
  const otherFaults = [
    ...findViolations(fieldRules, rest),
    ...(tests === undefined ? [] : testViolations(tests)),
  ];
  if (definitionJson !== undefined) {
    return {
      ...rest,
      graph: checkedDefinition(
        parsePayload(definitionJson, { field: 'definition', limits }),
        limits,
        { gate, otherFaults },
      ),
    };
  }
  if (otherFaults.length > 0) throw invalid(otherFaults);
  return rest;
}

/**
 * Checks a change to a stored pipeline. A definition that stays is judged only if the change makes
 * it a gate's, so a graph that could not be saved again can still be renamed or disabled.
 */
export async function checkChange(
  sql: EntityManager,
  stored: PipelineRow,
  draft: Draft,
  limits: Limits,
): Promise<CheckedDraft> {
  const gate = isGate({ gate: gateAfter(stored, draft), trigger: draft.trigger ?? stored.trigger });
  const checked = checkDraft(draft, limits, gate);
  if (gate && !isGate(stored) && !checked.graph) {
    const violations = gateViolations(parseJson((await getVersion(sql, stored)).definition));
    if (violations.length > 0) throw invalid(violations);
  }
  return checked;
}

/** Sending back a `gate` that was only implied changes nothing, so it goes on following the trigger. */
export function gateAfter(
  stored: PipelineRow,
  draft: Pick<Draft, 'gate' | 'trigger'>,
): boolean | null {
  const { gate = stored.gate, trigger = stored.trigger } = draft;
  return stored.gate === null && gate === isGate({ trigger }) ? null : gate;
}
