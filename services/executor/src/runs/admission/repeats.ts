import { MAIN_HANDLER } from '@penstock/api';
import { differences, type Json } from '@penstock/json';
import { Redactor } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { inputOf, runsCausedBy, selectRuns } from '../store/rows';
import { isWorkflowRun, type Run } from '../store/run';

export const causeOfKey = (idempotencyKey: string) => `key/${idempotencyKey}`;

export interface RepeatedStart {
  organizationId: string;
  pipelineId: string;
  handler: string;
  idempotencyKey: string;
  targetKey?: string | undefined;
  input: Json;
}

/**
 * Finds the run that an earlier start with the same idempotency key or workflow id has made. Its
 * `conflict` is set if it shares only the workflow id, and has other input.
 */
export async function firstRunOf(sql: EntityManager, start: RepeatedStart) {
  const { organizationId, pipelineId, idempotencyKey, targetKey } = start;
  const isAsked = ({ pipelineId: its, spec: { code } }: Run) =>
    its === pipelineId &&
    (code?.handler ?? MAIN_HANDLER) === (start.handler || MAIN_HANDLER) &&
    (!targetKey || code?.key === targetKey);

  const ofKey = (await runsCausedBy(sql, organizationId, causeOfKey(idempotencyKey))).find(isAsked);
  if (ofKey) return { run: ofKey };
  const id = targetKey ?? idempotencyKey;
  const run = (await selectRuns(sql, 'pipeline_id = $1 and workflow_id = $2', [pipelineId, id]))
    .concat(await childWorkflows(sql, pipelineId, id))
    .find(isAsked);
  if (!run) return undefined;

  const { redactPaths, lacksInput } = run.spec;
  const given = redactPaths
    ? new Redactor(redactPaths).note(start.input).value(start.input)
    : start.input;
  const isSame =
    !targetKey ||
    lacksInput === 'erased' ||
    differences(await inputOf(sql, run.id), given).next().done;
  const conflict =
    `The id "${id}" of ${run.spec.pipelineKey} has already run with other input, as the run ` +
    `${run.id}. Nothing was started. Use a new id.`;
  return isSame ? { run } : { run, conflict };
}

/** The runs of a workflow that code has started under an id. Restate keeps those unique itself. */
export async function childWorkflows(sql: EntityManager, pipelineId: string, id: string) {
  const runs = await selectRuns(
    sql,
    `pipeline_id = $1 and target = $2 and target like 'run/_%' and workflow_id is null
     and invocation_id is not null order by id limit 1`,
    [pipelineId, `${MAIN_HANDLER}/${id}`],
  );
  return runs.filter(({ spec }) => isWorkflowRun(spec.code));
}
