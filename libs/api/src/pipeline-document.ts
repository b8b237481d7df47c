import { parseJson, printJson } from '@penstock/json';
import { closedObject, literal, namedMembers } from '@penstock/validation';
import { z } from 'zod';
import { fields } from './fields';
import type { Candidate, Concurrency, Pipeline } from './gen/penstock/registry/v1/pipelines_pb';
import { isoOf } from './timestamps';

/** Lets a caller send back what it read. */
const ignored = z.unknown().optional().meta({ readOnly: true });

/** How many durable runs of a pipeline may be under way at once, for each value at `keyFrom`. */
export const concurrencyInput = closedObject({
  limit: z.int().min(1).max(10_000),
  keyFrom: fields.runPath.optional(),
});

export type ConcurrencyDocument = z.output<typeof concurrencyInput>;

export function concurrencyDocument(
  concurrency: Pick<Concurrency, 'limit' | 'keyFrom'> | undefined,
): ConcurrencyDocument | null {
  if (!concurrency) return null;
  const { limit, keyFrom } = concurrency;
  return keyFrom ? { limit, keyFrom } : { limit };
}

const MOST_INDEXED = 10;

/** The paths in a run's input that history can search, by name. */
export const indexInput = namedMembers(fields.path, fields.indexName).refine(
  (index) => Object.keys(index).length <= MOST_INDEXED,
  `A pipeline indexes at most ${MOST_INDEXED} values.`,
);

export type IndexDocument = Record<string, string>;

/** Whether callers ask a pipeline as a gate. Unless it says so itself, its trigger decides. */
export function isGate({ gate, trigger }: { gate?: boolean | null; trigger: string }): boolean {
  return gate ?? trigger.endsWith('.pre');
}

/** A file's `gate`, which is null where the trigger implies it. */
export function gateInFile(pipeline: { gate?: boolean | null; trigger: string }): boolean | null {
  return isGate(pipeline) === isGate({ trigger: pipeline.trigger }) ? null : isGate(pipeline);
}

/** A pipeline as a REST body or a file gives it. Its definition is the save checks' to judge. */
export const pipelineInput = closedObject({
  key: fields.key,
  trigger: fields.trigger,
  definition: literal,
  name: fields.line(200).nullish(),
  enabled: z.boolean().optional(),
  gate: z.boolean().nullish(),
  concurrency: concurrencyInput.nullish(),
  index: indexInput.nullish(),
  tests: literal.optional(),
  candidate: ignored,
  reviewId: ignored,
  etag: fields.line(200).optional(),
  /** A file never holds or releases a pipeline. */
  held: ignored,
  id: ignored,
  code: ignored,
  version: ignored,
  createdAt: ignored,
  updatedAt: ignored,
  warnings: ignored,
});

/** A graph's file may name its kind, as the others in its folder do. */
export const graphFileInput = pipelineInput.extend({ kind: z.literal('graph').optional() });

type PipelineMembers = Partial<Omit<z.output<typeof pipelineInput>, 'held'>> & { held?: boolean };

/** The registry's fields for a body or a file, and the mask of those that it mentions. */
export function pipelineFields(members: PipelineMembers) {
  const { key, trigger, name, enabled, held, gate, concurrency, index, definition, tests } =
    members;
  const mentioned = { key, trigger, name, enabled, held, gate, concurrency, index };
  const paths = Object.entries({
    ...mentioned,
    definition_json: definition,
    tests_json: tests,
  }).flatMap(([path, value]) => (value === undefined ? [] : path));
  const values = {
    ...mentioned,
    name: name ?? '',
    gate: gate ?? undefined,
    concurrency: concurrency ?? undefined,
    index: index ?? {},
    definitionJson: definition === undefined ? '' : printJson(definition),
    testsJson: tests === undefined ? '' : printJson(tests ?? []),
  };
  return { values, updateMask: { paths } };
}

/** A pipeline in its REST shape. One from a list has no `definition`. */
export function pipelineDocument(pipeline: Pipeline | undefined) {
  if (!pipeline) throw new TypeError('The registry answered without a pipeline');
  const { id, key, name, trigger, enabled, version, etag, definitionJson, code } = pipeline;
  return {
    id,
    key,
    name: name || null,
    trigger,
    enabled,
    gate: isGate(pipeline),
    held: pipeline.held,
    concurrency: concurrencyDocument(pipeline.concurrency),
    index: pipeline.index,
    code: code ? { state: code.state, cause: code.cause || null, triggers: code.triggers } : null,
    version,
    etag,
    createdAt: isoOf(pipeline.createdAt),
    updatedAt: isoOf(pipeline.updatedAt),
    ...(definitionJson === '' ? {} : { definition: parseJson(definitionJson) }),
    ...(pipeline.testsJson === '' ? {} : { tests: parseJson(pipeline.testsJson) }),
    ...(pipeline.candidate && { candidate: candidateDocument(pipeline.candidate) }),
  };
}

export type PipelineDocument = ReturnType<typeof pipelineDocument>;

/** A candidate in its REST shape. One inside a pipeline has no `definition`. */
export function candidateDocument(candidate: Candidate | undefined) {
  if (!candidate) throw new TypeError('The registry answered without a candidate');
  const { number, definitionJson, testsJson, percent, activePercent, author, baseVersion } =
    candidate;
  return {
    number,
    ...(definitionJson === '' ? {} : { definition: parseJson(definitionJson) }),
    ...(testsJson === '' ? {} : { tests: parseJson(testsJson) }),
    percent,
    activePercent,
    author,
    baseVersion,
    reviewId: candidate.reviewId || null,
    approvedBy: candidate.approvedBy || null,
    createdAt: isoOf(candidate.createdAt),
  };
}
