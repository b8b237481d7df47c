import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { BulkActionService } from '@penstock/api';
import { chain, nodes, Tenant } from '@penstock/test-harness';
import pLimit from 'p-limit';
import type { Study } from '../cases';

const RUNS = 10_000;

/** Cancels runs that wait in Restate, and then runs that are queued, by a test of an indexed value. */
export const bulkStudy: Study = async ({ stack }) => {
  const tenant = await Tenant.create(stack);
  const actions = tenant.client(BulkActionService);
  const rows = [];
  for (const held of [false, true]) {
    const { id, key } = await tenant.save(chain(nodes.wait(3_600_000)), {
      index: { total: 'total' },
    });
    await tenant.rest(`PATCH /api/pipelines/${key}`, { held });
    await pLimit(64).map(Array.from({ length: RUNS }), (_, total) => tenant.start(key, { total }));
    const unsettled = `select from executor.runs where pipeline_id = $1 and stage not in ('resting', 'on_hold') limit 1`;
    while ((await stack.sql(unsettled, [id])).length > 0) await sleep(500);

    const since = performance.now();
    const seconds = () => Number(((performance.now() - since) / 1000).toFixed(1));
    const filter = { pipeline: key, where: ['total>=0'] };
    const { bulkAction } = await actions.startBulkAction({ action: 'cancel', filter });
    assert.equal(bulkAction?.total, RUNS);
    const stored = seconds();
    while ((await actions.getBulkAction({ id: bulkAction.id })).bulkAction?.done !== RUNS) {
      await sleep(500);
    }
    rows.push({
      runs: `${RUNS} ${held ? 'queued' : 'waiting'}`,
      's until stored': stored,
      's until done': seconds(),
    });
  }
  return rows;
};
