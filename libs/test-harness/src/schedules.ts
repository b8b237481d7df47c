import assert from 'node:assert/strict';
import { ScheduleOverviewService, ScheduleService } from '@penstock/api';
import type { BaseStack } from './base-stack';
import { eventually } from './eventually';
import { chain, nodes } from './graphs';
import { Tenant } from './tenant';

export const EVERY_SECOND = '* * * * * *';

/** A new organization with one graph, for schedules to run. */
export async function scheduledGraph(stack: BaseStack) {
  const tenant = await Tenant.create(stack);
  const graph = await tenant.save(chain(nodes.set('ran', true)));
  const schedules = tenant.client(ScheduleService);

  /** From the ledger, so that none is still on its way to history. */
  async function fires(key: string): Promise<{ at: string; late: boolean }[]> {
    const rows = await stack.sql<{ facts: string }>(
      'select facts from executor.runs where pipeline_id = $1 order by position',
      [graph.id],
    );
    const facts = rows.map((row) => JSON.parse(row.facts));
    return facts.filter(({ startedBy }) => startedBy === `schedule:${key}`).map(({ due }) => due);
  }

  return {
    tenant,
    graph,
    schedules,
    fires,
    create: (key: string, cron: string, more = {}) =>
      schedules.createSchedule({ schedule: { key, pipeline: graph.key, cron, ...more } }),
    overview: () => tenant.client(ScheduleOverviewService).getScheduleOverview({}),
    firesAtLeast: (key: string, count: number) =>
      eventually(async () => {
        const all = await fires(key);
        assert.ok(all.length >= count, `"${key}" has fired ${all.length} times`);
        return all;
      }),
  };
}
