import { invalid, isUnavailable, type FieldViolation } from '@penstock/api';
import { printJson } from '@penstock/json';
import { inputJudgeName, type InputQuestion } from '@penstock/restate';
import type { RestateClient } from '@penstock/restate/client';
import type { Database } from '@penstock/service-kit';
import { servedPipelines } from '../../engines/code/workers/store';
import type { Draft } from '../../runs/admission/admission';
import type { Provenance } from '../../shared/restate/provenance';

const TIMEOUT_MS = 3000;

/** JSON Schema takes any integer for a number, while `z.number()` takes none that it would round. */
const MAY_HOLD_LONG_INTEGER = /(?:^|[:,[])-?\d{16}/;

interface FinerRulesDependencies {
  database: Database;
  restate: RestateClient;
  provenance: Provenance;
}

/**
 * Refuses input that breaks a rule which JSON Schema cannot say, such as a refinement. Only the
 * worker can tell. If it does not, the run is accepted, and its input is checked as it begins.
 */
export async function checkFinerRules(
  { database, restate, provenance }: FinerRulesDependencies,
  { organizationId, pipeline, code, input, redactor }: Draft,
): Promise<void> {
  const handler = pipeline.code?.handlers.find(({ name }) => name === code?.handler);
  if (!handler?.inputSchema) return;
  const inputJson = printJson(input);
  if (!handler.hasFinerRules && !MAY_HOLD_LONG_INTEGER.test(inputJson)) return;
  if (!(await servedPipelines(database, [organizationId])).has(pipeline.id)) return;

  const question: InputQuestion = {
    pipeline: pipeline.key,
    handler: handler.name,
    inputJson: redactor?.note(input).seal(inputJson) ?? inputJson,
  };
  const judge = {
    service: inputJudgeName(organizationId),
    handler: 'judge',
    headers: provenance.headersForWorker(organizationId, question.inputJson),
  };
  const violations = await restate
    .call<FieldViolation[]>({ ...judge, body: JSON.stringify(question) }, TIMEOUT_MS)
    .catch((error: unknown) => {
      if (isUnavailable(error)) return [];
      throw error;
    });
  if (violations.length > 0) throw invalid(violations);
}
