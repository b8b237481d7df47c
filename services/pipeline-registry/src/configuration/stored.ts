import { gateInFile, resourceLabel, type Resource } from '@penstock/api';
import { parseJson } from '@penstock/json';
import type { EntityManager } from 'typeorm';
import { graphsOf, Pipelines } from '../catalog/pipelines';
import { connectionMessage, wholeConnections } from '../connections/store';
import { isOwnSchedule, Schedules } from '../schedules/store';
import { Variables } from '../variables/store';
import { Webhooks } from '../webhooks/store';

export interface Stored {
  resource: Resource;
  /** A schedule of a code pipeline. */
  runsCode?: boolean;
}

/** All that files can describe, by label, in the order of kind and name. */
export async function readStored(
  sql: EntityManager,
  organizationId: string,
): Promise<Map<string, Stored>> {
  const where = { organizationId };
  const byName = { where, order: { name: 'ASC' } } as const;
  const byKey = { where, order: { key: 'ASC' } } as const;
  const stored = new Map<string, Stored>();
  const add = (resource: Resource, runsCode = false) =>
    stored.set(resourceLabel(resource), { resource, runsCode });

  for (const { name, value } of await sql.find(Variables, byName)) {
    add({ kind: 'variable', name, value });
  }
  for (const row of await wholeConnections(sql, where)) {
    const { name, baseUrl, auth, descriptorSet, rate, maxConcurrent } = connectionMessage(row);
    add({ kind: 'connection', name, baseUrl, auth, descriptorSet, rate, maxConcurrent });
  }
  for (const { definition, tests, ...settings } of await graphsOf(sql, organizationId)) {
    add({
      kind: 'graph',
      ...settings,
      gate: gateInFile(settings),
      definition: parseJson(definition),
      tests: parseJson(tests),
    });
  }
  for (const { key, scheme, reading, enabled } of await sql.find(Webhooks, byKey)) {
    add({ kind: 'webhook', key, scheme, ...reading, enabled });
  }

  const select = { id: true, key: true, codeState: true };
  const pipelines = new Map(
    (await sql.find(Pipelines, { where, select })).map((it) => [it.id, it]),
  );
  for (const row of await sql.find(Schedules, byKey)) {
    const { key, cron, timezone, enabled } = row;
    const pipeline = pipelines.get(row.pipelineId);
    if (!pipeline || isOwnSchedule(key)) continue;
    const input = parseJson(row.input);
    add(
      { kind: 'schedule', key, pipeline: pipeline.key, cron, timezone, input, enabled },
      pipeline.codeState !== null,
    );
  }
  return stored;
}
