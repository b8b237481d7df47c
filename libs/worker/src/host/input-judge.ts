import type { FieldViolation } from '@penstock/api';
import { LosslessJson } from '@penstock/json';
import type { InputQuestion } from '@penstock/restate';
import type { Pipeline } from '@penstock/restate/sdk-internals';
import { safeParseAsync } from '@penstock/sdk/long-integers';
import { serdeOf } from '@penstock/sdk/payloads';
import type { DataKey } from '@penstock/service-kit/redaction/data-key';
import { Redactor } from '@penstock/service-kit/redaction/redactor';
import { violation } from '@penstock/validation';
import { schemaOf } from './input-rules';
import { serdeFor } from './serdes';

const MOST_VIOLATIONS = 20;

/** Finds no fault with input to a handler that this build lacks, since the run's start will. */
export async function judgeInput(
  pipelines: Pipeline[],
  question: InputQuestion,
  key: DataKey | undefined,
): Promise<FieldViolation[]> {
  const pipeline = pipelines.find(({ name }) => name === question.pipeline);
  const handler = pipeline?.handlers.find(({ name }) => name === question.handler);
  const schema = handler && schemaOf(handler);
  if (!pipeline || !schema) return [];

  const given = handler.options.input ?? handler.options.serde ?? pipeline.options.serde;
  const serde = serdeFor(given, serdeOf(new LosslessJson()));
  const redactor = new Redactor([], { key });
  const input = serde.deserialize(Buffer.from(redactor.open(question.inputJson)));
  const result = await safeParseAsync(schema, input);
  return (result.error?.issues ?? [])
    .slice(0, MOST_VIOLATIONS)
    .map(({ path, message }) => violation(['input', ...path], redactor.text(message)));
}
