import type { FieldViolation } from '@penstock/api';
import { violation } from '@penstock/graph';
import type { InputQuestion } from '@penstock/restate';
import { json } from '@penstock/sdk/values';
import { schemaOf } from './input-rules';
import type { Pipeline } from './internals';

const MOST_VIOLATIONS = 20;

/** Finds no fault with input to a handler that this build lacks, since the run's start will. */
export async function judgeInput(
  pipelines: Pipeline[],
  question: InputQuestion,
): Promise<FieldViolation[]> {
  const pipeline = pipelines.find(({ name }) => name === question.pipeline);
  const handler = pipeline?.handlers.find(({ name }) => name === question.handler);
  if (!pipeline || !handler) return [];

  const serde = handler.options.input ?? handler.options.serde ?? pipeline.options.serde ?? json;
  const input = serde.deserialize(Buffer.from(question.inputJson));
  const result = await schemaOf(handler)?.safeParseAsync(input);
  return (result?.error?.issues ?? [])
    .slice(0, MOST_VIOLATIONS)
    .map(({ path, message }) => violation(['input', ...path], message));
}
