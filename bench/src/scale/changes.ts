import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TestService } from '@penstock/api';
import { Tenant } from '@penstock/test-harness';
import { stringify } from 'yaml';
import { median, recorded, type Study } from '../cases';
import { gateTenant, urlOf } from '../load/bystander';
import { GRAPH, ORDER, overRest } from '../targets';

const CALLS = 25_600;
const TESTS = 1000;

/** It rejects every order, after all the steps of the usual graph. */
const STRICTER = {
  nodes: [
    ...GRAPH.definition.nodes,
    { id: 'no', type: 'validate', config: { conditions: { formula: 'false' } } },
  ],
  edges: [...GRAPH.definition.edges, { from: GRAPH.definition.nodes.at(-1)?.id, to: 'no' }],
};

/** The gate's rate with and without a shadow in which every run changes. */
export const shadowStudy: Study = async ({ stack, send, rounds }) => {
  const sides = [];
  for (const hasShadow of [false, true]) {
    const { tenant, id, authorization } = await gateTenant(stack);
    if (hasShadow) {
      await tenant.rest(`PUT /api/pipelines/${id}/candidate`, { definition: STRICTER });
    }
    sides.push({
      hasShadow,
      tenant,
      id,
      target: overRest(urlOf(stack, 'gate'), authorization),
      rates: Array.of<number>(),
    });
  }
  const waiting = 'select from observability.shadow_runs where due_at is not null limit 1';
  // The first round warms up.
  for (let round = 1; round <= rounds + 1; round++) {
    for (const { id, target, rates } of round % 2 === 0 ? sides : sides.toReversed()) {
      rates.push((await send(target, 64, CALLS)).perSecond);
      await recorded(stack, id, round * CALLS);
      while ((await stack.sql(waiting)).length > 0) await sleep(100);
    }
  }
  const rows = [];
  for (const { hasShadow, tenant, id, rates } of sides) {
    const shadow = hasShadow
      ? await tenant.client(TestService).getShadowReport({ pipeline: id })
      : undefined;
    rows.push({
      'runs a second': Math.round(median(rates.slice(1))),
      replayed: shadow?.report?.changed ?? 0,
    });
  }
  return rows;
};

/** Backtests in which every run changes its outcome, and has a subject with a measure. */
export const impactStudy: Study = async ({ stack, send }) => {
  const rows = [];
  for (const runs of [10_000, 100_000]) {
    const { tenant, id, authorization } = await gateTenant(stack);
    await send(overRest(urlOf(stack, 'gate'), authorization), 50, runs);
    await recorded(stack, id, runs);
    await stack.sql(
      `with orders as (
         update observability.runs set subject_type = 'order', subject_id = id::text where pipeline_id = $1
         returning organization_id, subject_id
       )
       insert into observability.measures (organization_id, id, name, value, subject_type, subject_id, recorded_at)
       select organization_id, subject_id, 'paid', 10, 'order', subject_id, now() from orders`,
      [id],
    );
    await stack.sql('vacuum analyze observability.runs, observability.measures');

    const since = performance.now();
    const request = { pipeline: id, definitionJson: JSON.stringify(STRICTER), limit: runs };
    let reports = 0;
    for await (const { done, impact } of tenant.client(TestService).backtestPipeline(request)) {
      if (done) assert.deepEqual(impact[0]?.measures, { paid: 10 * runs });
      else reports++;
    }
    rows.push({
      runs,
      seconds: Number(((performance.now() - since) / 1000).toFixed(1)),
      'progress reports': reports,
    });
  }
  return rows;
};

/** `pipeline check` on the usual graph, from the start of the command to its exit. */
export const checkStudy: Study = async ({ stack, rounds }) => {
  const tests = Array.from({ length: TESTS }, (_, index) => ({
    name: `order ${index}`,
    input: JSON.parse(ORDER),
    expect: { outcome: 'succeeded' },
  }));
  const rows = [];
  for (const [file, print] of [
    ['tests.json', JSON.stringify],
    ['tests.yaml', stringify],
  ] as const) {
    writeFileSync(join(stack.folder, file), print({ ...GRAPH, tests }));
    const times = [];
    for (let round = 0; round < rounds; round++) {
      const since = performance.now();
      const { stdout } = await Tenant.demo(stack).command(`pipeline check ${file}`);
      times.push(performance.now() - since);
      assert.match(stdout, new RegExp(`^${TESTS} passed`, 'm'));
    }
    rows.push({ file, tests: TESTS, ms: Math.round(median(times)) });
  }
  return rows;
};
